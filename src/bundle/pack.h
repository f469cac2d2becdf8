// Writes files into a tar archive, behind a signed manifest of their digests.
#pragma once

#include <stdio.h>

#include "record/digest.h"
#include "record/json.h"

typedef struct {
    char *name;   // in the archive
    char *source; // a path; if NULL, the contents are in `spool`, or with none, empty
    FILE *spool;
    int64_t size;
    Digest digest;
} Member;

typedef struct {
    LIST(Member) members;
    int64_t bytes;
} Pack;

// Adds each file of the folder at `path`, under `prefix`.
bool pack_add_record(Pack *pack, const char *prefix, const char *path, Error *error);
// Takes `spool` over.
bool pack_add_spool(Pack *pack, const char *name, FILE *spool, Error *error);
// Takes `predicate`, the manifest's, over.
bool pack_write(const Pack *pack, json_t *predicate, const char *key_path, FILE *out, Error *error);
void pack_free(Pack *pack);
