// What a tool answers: text and images, cut to what a model can take in.
#pragma once

#include "net/parse.h"
#include "record/json.h"

#define MOST_TEXT (64 * KIB)
#define LARGEST_IMAGE (4 * MIB)

typedef struct {
    json_t *blocks;
    Buffer text; // since the last image
    size_t room, left_out, images;
    bool has_value;
    bool is_error;
} Content;

Content content_new(void);
// How much of the text fits in `most` bytes, with no character cut in two.
size_t content_cut(Bytes text, size_t most);
void content_add(Content *content, Bytes text);
// A line of cloche's own, which is never cut.
void content_say(Content *content, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
// Adds it if its bytes start as a PNG's, JPEG's, GIF's or WebP's do.
bool content_add_image(Content *content, Bytes image);
// A line of the interpreter's: output or a result, and an error.
void content_add_message(Content *content, const json_t *message);
void content_add_error(Content *content, const json_t *error);
// The tool's result. It frees the content.
json_t *content_finish(Content *content);
