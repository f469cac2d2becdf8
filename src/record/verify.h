// Checks a record against its seal. Nothing in the folder is trusted.
#pragma once

#include "record/json.h"
#include "record/seal.h"

typedef struct {
    Strings problems; // empty when the record is whole
    Statement statement;
    Digest signer;
    Strings erased;   // attachments that a signed note accounts for
    json_t *erasures; // those notes: see erasure.h
} Verification;

#define AUTO_VERIFICATION __attribute__((cleanup(verification_free)))

// `expected_id` may be NULL, for a folder named by its path.
Verification record_verify(int folder, const char *expected_id, const TrustedKeys *trusted);
void verification_free(Verification *result);
