// Checkpoints, proofs and saved ledgers in files that a person hands over.
#pragma once

#include "ledger/checkpoint.h"
#include "ledger/history.h"

// As UTF-8 with plain line ends and a last newline, however an editor or a shell saved it. The
// path "-" is the standard input.
char *handed_text(const char *path, Error *error);
bool is_saved_ledger(const char *path);
bool handed_ledger(const char *path, const TrustedKeys *trusted, History *history, Error *error);
// The signed note in a checkpoint's file, in a saved ledger, or in a JSON object's `checkpoint`.
char *handed_checkpoint(const char *path, const TrustedKeys *trusted, Checkpoint *checkpoint,
                        Error *error);
// Its holder vouches for it, so it may be by a key that has since been rotated out or distrusted.
char *held_checkpoint(const char *path, const TrustedKeys *trusted, Checkpoint *checkpoint,
                      Error *error);
