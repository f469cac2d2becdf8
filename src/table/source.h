// A file as UTF-8 with no NUL and "\n" for every line end, seen through a window that moves on.
#pragma once

#include <stdint.h>
#include <stdio.h>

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

// The file's own bytes, on their way to a copy.
typedef struct {
    FILE *out; // NULL for no copy
    Buffer bytes;
    size_t at;      // in `bytes`
    size_t text_at; // the same place in the source's text
} Echo;

typedef struct {
    int fd;
    int64_t read, size; // `size` is 0 if unknown
    Echo echo;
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

// The path "-" is stdin. `copy` may be NULL.
bool source_open(Source *source, const char *path, FILE *copy, Error *error);
void source_close(Source *source);
// What comes next, ended by a NUL: the rest of the file, or more than LONGEST_ROW bytes of it.
// It holds until the next call.
const char *source_peek(Source *source);
// Moves on to `place`, which lies in what was last seen.
void source_move_to(Source *source, const char *place);
// Passes over blanks and line ends, and peeks.
const char *source_skip_blanks(Source *source);

// The copy gets all that is not dropped, byte for byte. Each `place` lies in what was last seen,
// and at or past the one before.
void source_copy_to(Source *source, const char *place);
void source_drop_to(Source *source, const char *place);
// Adds UTF-8 to the copy, in the file's encoding.
void source_insert(Source *source, const char *text, size_t length);
int32_t point_from_windows(uint8_t byte);
