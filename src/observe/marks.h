// Has the kernel report on watched files, tripwires and decoys. It marks the files themselves, so
// it does not matter by which name they are reached.
#pragma once

#include "jail/view.h"
#include "observe/journal.h"

typedef struct {
    int id; // the kernel's
    const Lookout *lookout;
    char *path;
    bool is_folder;
    bool is_above; // a folder that holds the path, and matters only if it moves
    int pinned;
} Mark;

typedef struct {
    int reports; // -1 until it has a mark
    LIST(Mark) marks;
} MarkSet;

// Stand-ins have a set of their own, so that no flood of other reports can hide one.
enum {
    MARK_SETS = 2
};

typedef struct {
    MarkSet sets[MARK_SETS];
    int root;
    Journal *journal;
} Marks;

#define MARKS_NONE                                                                                 \
    {                                                                                              \
        .sets = { {-1}, {-1} }                                                                     \
    }

// Call it before the workload starts. `root` is the sandbox's, and stays the caller's to close.
bool marks_place(Marks *marks, const View *view, int root, Journal *journal, Error *error);
// Takes some of the waiting reports, and says whether there were any.
bool marks_read(Marks *marks);
void marks_close(Marks *marks);
