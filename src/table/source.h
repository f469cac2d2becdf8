// A file as UTF-8 with no NUL and "\n" for every line end, seen through a window that moves on.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define LONGEST_ROW MIB

typedef enum {
    ENCODING_ASCII, // until another byte tells
    ENCODING_UTF8,
    ENCODING_WINDOWS,
    ENCODING_UTF16_LITTLE,
    ENCODING_UTF16_BIG,
} Encoding;

typedef struct {
    int fd;
    Encoding encoding;
    Buffer raw; // read, and not yet decoded
    Buffer text;
    size_t at;   // in `text`
    size_t line; // of `at`
    bool follows_return;
    bool has_ended;
    const char *problem; // why the text ends early
    size_t problem_line;
} Source;

bool source_open(Source *source, const char *path, Error *error);
void source_close(Source *source);
// What comes next, ended by a NUL: the rest of the file, or more than LONGEST_ROW bytes of it.
// It holds until the next call.
const char *source_peek(Source *source);
// Moves on to `place`, which lies in what was last seen.
void source_move_to(Source *source, const char *place);
// Passes over blanks and line ends, and peeks.
const char *source_skip_blanks(Source *source);
