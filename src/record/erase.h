// Takes attachments out of a sealed record, under a signed note, so that the rest still verifies.
#pragma once

#include "record/erasure.h"
#include "record/state.h"

// With no `names`, every attachment. Adds those that went to `erased`, even if it then fails. The
// caller then tells the ledger, with ledger_note.
bool record_erase(const State *state, const RunRef *run, const Strings *names, const char *reason,
                  Strings *erased, Error *error);
