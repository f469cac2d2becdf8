// Unpacks a bundle, which may come from anyone. Nothing is written before the manifest's signature
// holds, and then only what the manifest lists.
#pragma once

#include "record/json.h"
#include "record/key.h"

// Looks only at its type, its size and five of its bytes, so it may precede confinement.
int bundle_open_file(const char *path, Error *error);
// Yields the manifest's predicate. The error's code is EPROTONOSUPPORT for a newer format, and
// otherwise not 0 only if the fault lies with this machine.
json_t *bundle_unpack(int fd, int folder, const TrustedKeys *trusted, Digest *signer, Error *error);
