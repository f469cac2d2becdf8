// --learn: drafts a policy from a run's record. The workload chose what it asked for, so the draft
// is for a person to review, and what looks dangerous is only a comment in it.
#pragma once

#include "base/buffer.h"
#include "policy/policy.h"
#include "record/json.h"

#define DRAFT_TITLE "Learned from run "

typedef struct {
    Strings reached;      // HOST:PORT
    Strings denied;       // the same, or a bare name
    Strings denied_rules; // as `rule` takes them
    Strings remarks;      // denials that no line of the draft lifts
    Strings read;         // sorted paths, as are the next three
    Strings changed;
    Strings missed_reads;
    Strings missed_changes;
    bool wants_nesting;
    bool is_complete;
} Usage;

// usage.c
bool usage_gather(int record, Usage *usage, Error *error);
void usage_free(Usage *usage);

// The YAML under way.
typedef struct {
    const Policy *policy;
    const Usage *usage;
    const char *state_path;
    json_t *settings; // as the record has them
    Buffer text;
    size_t granted; // lines that allow what was denied
} Draft;

// draft.c
bool learn_draft(Draft *draft, int record, Error *error);
// One item of the list `key`. With `is_comment`, a person has to take it in.
void draft_item(Draft *draft, const char *key, const char *value, bool is_comment,
                const char *note);
// draft_files.c
void draft_files(Draft *draft);
