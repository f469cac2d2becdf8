// Changes the state's signing key.
#pragma once

#include "ledger/store.h"

// Makes `next` the signing key. The one before it stays trusted, and both sign an entry that says
// so; `retired` is then its id. With `may_forget`, one that has signed nothing just goes.
bool key_replace(const State *state, const SigningKey *next, bool may_forget, Digest *retired,
                 Error *error);
// Whether both keys signed a "rotate" entry, for this place in the ledger.
bool rotation_holds(const Entry *entry);
