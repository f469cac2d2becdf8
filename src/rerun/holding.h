// The policy of the sandboxes that hold a part of an evaluation, less what each case adds to it.
#pragma once

#include "eval/link.h"
#include "eval/plan.h"
#include "policy/policy.h"
#include "record/json.h"
#include "record/state.h"

typedef struct {
    Policy policy;      // settled
    Strings secrets;    // what its own record would scrub
    const State *state; // if set, the trial that the words name lends its limits
} Holding;

#define AUTO_HOLDING __attribute__((cleanup(holding_free)))

// `program` is the one that `order` stands for, or NULL for the shell. Free it even if this fails.
bool holding_settle(Holding *holding, const Plan *plan, SandboxOrder order, const Program *program,
                    bool accepts_weaker, Error *error);
// The same, from the flags of `cloche run` up to "--", which it takes apart.
bool holding_from_words(Holding *holding, const Strings *words, const Program *program,
                        Error *error);
// Its `policy`, and any `image` and `machine`, as a start event has them.
json_t *holding_describe(const Holding *holding, const State *state, Error *error);
void holding_free(Holding *holding);
