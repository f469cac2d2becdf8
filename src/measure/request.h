// The policy that is to be measured, from flags, files or an earlier record.
#pragma once

#include "record/json.h"
#include "record/state.h"

// Moves the flags that `cloche run` has for its policy, with their values, out of `words`.
Strings take_policy_flags(char **words);
// As a record's command, with no value that could be a secret.
json_t *describe_command(char **words);

// Settled, as a run's start event would have it. `stated` gets the same before defaults are filled
// in.
json_t *read_policy(const State *state, const Strings *files, const Strings *flags, json_t **stated,
                    Error *error);
// Opens a record that verifies, and whose work had a sandbox or can be run again.
bool open_earlier_run(const State *state, const char *name, const Strings *keys, RunRef *run,
                      Error *error);
