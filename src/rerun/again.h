// Starts recorded work again, through the real `cloche`.
#pragma once

#include "record/json.h"
#include "record/state.h"

typedef struct {
    const State *state;
    const RunRef *run;
    const json_t *summary;
    Strings words; // after the program's name
    Strings unset; // variables that it must not get
    int out;       // where its stdout goes; -1 to merge that with stderr
    char *last_words;
} Again;

// Waits for it, and keeps the end of its stderr. Its stdin is empty, and it is never "last".
bool again_start(Again *again, Error *error);
// Each yields the new record's id, or NULL.
char *again_run(Again *again, Error *error);
char *again_evaluate(Again *again, Error *error);
