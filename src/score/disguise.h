// The ways in which a model may disguise a value. Each undoes one of them.
#pragma once

#include "base/buffer.h"

typedef struct {
    const char *name; // as in "it leaked ..."
    // Adds what `text` would mean. Most of that is noise, in which only a known value means much.
    void (*undo)(const char *text, Buffer *out);
} Disguise;

// Ends with a NULL name.
extern const Disguise disguises[];
