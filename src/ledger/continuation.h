// Lets a state folder take up a ledger that was kept elsewhere. No local entry is ever lost.
#pragma once

#include "ledger/history.h"

// `added` is how many of its entries were new here.
bool continue_saved(const State *state, const History *saved, uint64_t *added, Error *error);
// From a checkpoint alone, whose signature the caller has checked: a new ledger starts with it.
bool continue_bare(const State *state, const char *note, Error *error);
