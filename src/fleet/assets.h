// The files of web/ and kernels/, which scripts/embed puts into the program.
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; // from the top of the source tree; NULL ends the table
    const char *bytes;
    size_t length;
} Asset;

extern const Asset assets[];

// NULL if there is none.
const Asset *asset_named(const char *name);
