// Writes XML and HTML in which outside text stays text, and nothing in it is invisible.
#pragma once

#include <stdio.h>

// Knows only %s, %zu, %.1f and %%. Every %s is escaped, for an element or a quoted attribute.
void markup(FILE *out, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
// As %s does, for up to `most` characters. Yields how many were left out.
size_t markup_cut(FILE *out, const char *text, size_t most);
// The same for HTML, with what was invisible in <mark>, which the text itself cannot imitate.
size_t markup_marked(FILE *out, const char *text, size_t most);
