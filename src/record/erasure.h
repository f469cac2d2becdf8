// erased.json: the signed notes that account for a record's missing attachments.
#pragma once

#include "record/json.h"
#include "record/seal.h"

#define ERASURE_FILE "erased.json"

// Signs a note on these of the statement's files, and has it on disk before it returns.
bool erasure_add(int folder, const Statement *statement, const Strings *names, const char *reason,
                 const char *key_path, Error *error);
// Each note's `attachments`, `reason`, `time` and `key_id`. NULL unless every note is from a
// trusted key, and on this very seal and its attachments.
json_t *erasures_open(int folder, const Statement *statement, const TrustedKeys *trusted,
                      Error *error);
// The same with nothing checked.
json_t *erasures_as_stated(int folder);
bool erasures_cover(const json_t *notes, const char *name);
// As in "stdout.log was erased on 2026-12-01: the reason".
char *erasure_tell(const json_t *note);
