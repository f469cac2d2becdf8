// The %40 and the like of URLs.
#pragma once

#include <stddef.h>

#define DETAIL_URL_ENCODED "url-encoded"

// NULL if the text has no escape, or they do not spell UTF-8. Unless NULL, `origins` has room for
// `length` + 1, and gets the place in `text` of each byte of the result and of its end.
char *url_unescaped(const char *text, size_t length, size_t *origins);
char *url_escaped(const char *text);
