// Signs checkpoints. Each extends the one before it: a ledger that does not is refused.
#pragma once

#include "ledger/store.h"

// Leaves the new checkpoint in `snapshot`. Unless `is_thorough`, it reads only the entries that
// came after the last one.
bool ledger_sign(const State *state, bool is_thorough, Snapshot *snapshot, Error *error);
// Whether ledger_sign would succeed.
bool ledger_can_be_signed(const State *state, Error *error);
// As snapshot_take, but a failure says what to do about it.
bool snapshot_take_to_write(const State *state, Snapshot *snapshot, Error *error);
