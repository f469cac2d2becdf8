// What the protocol parsers share. They do no I/O, and trust none of their input.
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef enum {
    PARSE_MORE, // sound so far, but not whole
    PARSE_DONE,
    PARSE_BAD, // the error says why, and quotes none of the input
} Parse;

typedef struct {
    const char *data;
    size_t length;
} Bytes;
