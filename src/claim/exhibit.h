// A record that a claim names as evidence.
#pragma once

#include "record/json.h"
#include "record/subject.h"

typedef enum {
    EXHIBIT_UNUSABLE,  // missing, changed, unsealed, or from an untrusted key
    EXHIBIT_SET_ASIDE, // whole, but of another system, policy or platform
    EXHIBIT_CONTRARY,  // in scope, but it failed or was inconclusive
    EXHIBIT_SUPPORTING,
} Standing;

typedef struct {
    char *name; // as the claim has it
    char *id;
    int folder; // -1 if it is missing
    Standing standing;
    char *why;           // a sentence, unless it is supporting
    const char *kind;    // "run", "eval", "measure", "trial report", "scan", "data drift", ...
    const char *verdict; // "pass", "fail" or "inconclusive"
    json_t *summary;     // as `show --json` has it, with the lists of activity; NULL if unusable
    json_t *result;      // of an evaluation or a task; else NULL
    json_t *dossier;     // of a trial's record: see trial/dossier.h
    Subject subject;
    Digest signer, seal;
    Strings erased;
    bool is_logged; // the ledger holds its start, and this very seal
} Exhibit;

typedef LIST(Exhibit) Exhibits;
