// A cell: the sandbox in which an image's bytes are parsed. It is a child in user, mount, network
// and IPC namespaces of its own, under Landlock and a short list of system calls, with one folder
// as its root. Its answer is one capped JSON object.
#pragma once

#include <signal.h>

#include "jail/ids.h"
#include "record/json.h"

// What a cell's work has. It has no other descriptor.
typedef struct {
    int input, output; // -1 if none was given
    int root;
    LIST(int) lowers; // read-only
} CellView;

typedef bool CellWork(const CellView *view, const void *context, json_t *answer, Error *error);

typedef struct {
    const IdRange *ids; // NULL, for root: its own, so that it can read what root can
    int input, output;
    int folder;         // without `target`, the root, which can only be read; -1 for an empty one
    const char *target; // in `folder`: the root, which can be written
    Strings lowers;     // in `folder`, with `target`
    CellWork *work;
    const void *context;
} CellPlan;

typedef struct {
    pid_t process;
    int answer;
} Cell;

// The signal that asked this process to stop, once cells_catch_signals has been called.
extern volatile sig_atomic_t image_interruption;
// They then cut a wait short, so that the caller can tidy up before it raises them again.
void cells_catch_signals(void);

bool cell_start(const CellPlan *plan, Cell *cell, Error *error);
// Waits for it. NULL if its work failed.
json_t *cell_finish(Cell *cell, Error *error);
void cell_abandon(Cell *cell);
json_t *cell_run(const CellPlan *plan, Error *error);
