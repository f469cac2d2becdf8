// Replaces known texts in a stream, however it is cut. It holds back only a tail that may begin
// one.
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "net/parse.h"

typedef struct {
    char *text;
    size_t length;
    char *replacement;
} Needle;

typedef LIST(Needle) Needles;

typedef struct {
    const Needles *needles; // NULL for none
    Buffer tail;            // starts as zeros
} Replacer;

void needles_add(Needles *needles, const char *text, const char *replacement);
// The value itself, and its forms in base64 at each alignment, in hex, in a URL, in JSON and in
// HTML.
void needles_add_spellings(Needles *needles, const char *value, const char *replacement);
void needles_free(Needles *needles);

void replacer_add(Replacer *replacer, Bytes piece, bool last, Buffer *out);
char *replace_all(const Needles *needles, const char *text);
