// Checkpoints, as C2SP signed notes: c2sp.org/tlog-checkpoint and c2sp.org/signed-note.
#pragma once

#include "ledger/proof.h"
#include "record/key.h"

#define LARGEST_NOTE (128 * KIB)

typedef struct {
    char text[256];
} Origin;

typedef struct {
    Origin origin; // names the ledger, and its key in a signature line
    uint64_t size;
    Hash root;
} Checkpoint;

// NULL if the key cannot be read. It is in memory only during this call.
char *checkpoint_sign(const Checkpoint *checkpoint, const char *key_path, Error *error);
// With no `trusted`, only its form is checked. `signer` may be NULL. The error's code is ENOKEY if
// none of those keys signed it.
bool checkpoint_open(const char *note, const TrustedKeys *trusted, Checkpoint *checkpoint,
                     Digest *signer, Error *error);
bool checkpoint_equal(const Checkpoint *left, const Checkpoint *right);
// In the form that other verifiers of signed notes take: NAME+ID+KEY.
char *verifier_key(const Origin *origin, const PublicKey *key);

// A new ledger's name. It ends with the count of earlier entries that are not at hand, if any, so
// that the count outlasts a chain of bare checkpoints.
bool origin_draw(uint64_t unseen, Origin *origin, Error *error);
uint64_t origin_unseen(const Origin *origin);
bool origin_equal(const Origin *left, const Origin *right);
