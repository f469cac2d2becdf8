// Stand-ins for personal data that keep its format and its checksums.
#pragma once

#include "pii/pii.h"

enum {
    PSEUDONYM_KEY_BYTES = 32
};

// For the text of `span`. One key and one value, however it is spaced or cased, give one stand-in.
char *pseudonym_for(const unsigned char key[PSEUDONYM_KEY_BYTES], const char *text, PiiSpan span);
// For any other identifier: a digit for each digit and a letter for each letter. Different texts
// get different stand-ins.
char *pseudonym_of_shape(const unsigned char key[PSEUDONYM_KEY_BYTES], const char *text);
