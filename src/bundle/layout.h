// What a bundle holds, in format 1. docs/bundles.md describes it.
#pragma once

#include "record/json.h"

#define MANIFEST_FILE "manifest.json"
#define MANIFEST_TYPE "urn:cloche:bundle:v1"
#define SAVED_LEDGER_FILE "ledger.jsonl"
#define PROOFS_FILE "proofs.json"
#define CLAIM_FOLDER "claim"
#define EVIDENCE_FOLDER "evidence"

#define LARGEST_BUNDLE (INT64_C(4) << 30)
#define LARGEST_PROOFS (64 * MIB)
enum {
    BUNDLE_FORMAT = 1,
    MOST_VOUCHED_KEYS = 1000,
    MOST_BUNDLED_FILES = 10000,
};

#define AUTO_RUN __attribute__((cleanup(run_ref_free)))

// Of a piece of evidence in a claim's result.
bool is_usable(const json_t *piece);
// For the manifest's evidence at this place, counted from 0.
char *evidence_folder(uint64_t index);
// Whether a file of a record can go into a bundle under this name.
bool is_portable_name(const char *name);
