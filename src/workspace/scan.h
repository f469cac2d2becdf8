// Works out what a workload changed, from its layers. Every writer must be dead first. Names and
// contents are the workload's: links are never followed, and each kind of work has a limit.
#pragma once

#include "workspace/change.h"

// Among the bases: the top repository's index as the run found it, if the host has replaced it
// since.
#define FIRST_INDEX_FILE "index"

typedef struct {
    char *workspace;
    int64_t started;     // a host file with a later ctime changed during the run
    int64_t most_hashed; // sparse files and hard links could otherwise cost without bound
    Strings concealed;   // these two are relative to the workspace
    Strings mount_points;
    bool has_other_owners; // an image's users may have written
} ScanPlan;

// With `bases` not -1, the old contents of each modified file are saved there under their digest.
bool scan_changes(const ScanPlan *plan, int layers, int bases, Changes *changes, Error *error);
void scan_plan_free(ScanPlan *plan);
