// One difference between the real folder and what the workload left.
#pragma once

#include <sys/stat.h>

#include "base/memory.h"
#include "record/digest.h"
#include "record/json.h"

enum {
    MOST_CHANGES = 1000000
};

typedef enum {
    ENTRY_NONE,
    ENTRY_FILE,
    ENTRY_LINK,
    ENTRY_FOLDER,
    ENTRY_SPECIAL
} EntryType;

typedef struct {
    EntryType type;
    mode_t mode; // permissions, never a set-id bit
    int64_t size;
    int64_t modified;
    Digest digest; // of a file's contents or a link's target; "" where it was not taken
} Entry;

typedef struct {
    char *path; // from the workspace
    Entry before;
    Entry after;
    char *target;      // of the new link
    char *stored;      // where the new contents lie, from the folder of layers
    char *refusal;     // why it can never be applied
    bool host_changed; // during the run, so `before` is not what the workload saw
    bool was_moved;    // it is new here, but began as a file of the host's
    bool lost_set_id;
} Change;

typedef LIST(Change) Changes;

EntryType entry_type(mode_t mode);
// Without a digest.
Entry entry_of(const struct stat *status);
// Fills in the digest of a file or link. *target, if asked for, gets a link's.
bool entry_digest(Entry *entry, int parent, const char *name, char **target);
bool entry_same(const Entry *left, const Entry *right);

// "added", "modified" or "deleted".
const char *change_kind(const Change *change);
// Whether a person would count it: a folder that comes or goes with its contents is implied.
bool change_is_notable(const Changes *changes, const Change *change);
void changes_sort(Changes *changes);
// In a sorted list.
const Change *changes_find(const Changes *changes, const char *path);
// Such as "3 changes (1 added, 2 modified)".
char *changes_summary(const Changes *changes);
// How many of each kind the two lists hold together.
json_t *changes_counts(const Changes *changes, const Changes *more);
void changes_free(Changes *changes);

json_t *change_to_json(const Change *change);
bool change_from_json(const json_t *object, Change *change);
