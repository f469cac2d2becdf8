// The policy of the sandboxes that hold a part of an evaluation, less what each case adds to it.
#pragma once

#include "eval/link.h"
#include "eval/plan.h"
#include "policy/policy.h"

typedef struct {
    Policy policy;   // settled
    Strings secrets; // what its own record would scrub
} Holding;

#define AUTO_HOLDING __attribute__((cleanup(holding_free)))

// `program` is the one that `order` stands for, or NULL for the shell. Free it even if this fails.
bool holding_settle(Holding *holding, const Plan *plan, SandboxOrder order, const Program *program,
                    bool accepts_weaker, Error *error);
void holding_free(Holding *holding);
