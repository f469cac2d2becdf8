// The tokens within a Jinja template's tags. Prose, comments and raw blocks yield none.
#pragma once

#include "modelfile/inspection.h"

typedef enum {
    JINJA_END, // of a tag
    JINJA_STATEMENT,
    JINJA_OUTPUT,
    JINJA_NAME,
    JINJA_NUMBER,
    JINJA_STRING,
    JINJA_SIGN,
} JinjaKind;

typedef struct {
    JinjaKind kind;
    unsigned line;
    char *text; // a string's escapes are decoded; beyond ASCII they become '?'
} JinjaToken;

typedef LIST(JinjaToken) JinjaTokens;

// False if a tag is malformed. Even then, the last token of every tag is a JINJA_END.
bool jinja_tokenise(Bytes text, JinjaTokens *tokens);
void jinja_tokens_free(JinjaTokens *tokens);
