// seal.json: a DSSE envelope over an in-toto Statement. Sealing takes only digests and counts.
#pragma once

#include "base/memory.h"
#include "record/json.h"
#include "record/key.h"

#define SEAL_FILE "seal.json"
#define EVENTS_FILE "events.jsonl"
#define CHANGES_FILE "changes.jsonl"
#define SEAL_PREDICATE_TYPE "urn:cloche:record:v1"
enum {
    RECORD_FORMAT = 1
};

typedef struct {
    char name[64];
    Digest digest;
} SealedFile;

typedef struct {
    char run[64];
    uint64_t event_count;
    Digest event_root;
    LIST(SealedFile) files; // the events, then each attachment
} Statement;

void statement_add_file(Statement *statement, const char *name, Digest digest);
void statement_free(Statement *statement);

// The signing key is in memory only during this call.
json_t *seal_sign(const Statement *statement, const char *key_path, Error *error);
// Checks the signature before it reads the statement.
bool seal_open(int folder, const TrustedKeys *trusted, Statement *statement, Digest *signer,
               Error *error);
