// Searches a text that comes a line at a time, for findings that span lines.
#pragma once

#include "pii/pii.h"

enum {
    LONGEST_LEAD = 256
};

// What earlier lines say of the next. It starts as zeros.
typedef struct {
    bool in_key, after_full_key_line;
    char lead[LONGEST_LEAD]; // a label or the start of an address, with its line end
    size_t lead_length;
} PiiLines;

// As pii_find. A finding that spans lines is given once for each.
void pii_find_in_line(PiiFinder *finder, PiiLines *lines, const char *text, size_t length,
                      PiiSpans *found);
