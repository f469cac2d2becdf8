// How far an evaluation has come, on stderr: one line that is redrawn, or off a terminal a few.
#pragma once

#include <stddef.h>

void progress_show(const char *stage, size_t finished, size_t planned, size_t failed);
void progress_clear(void);
// As say(), but clear of the line.
void progress_say(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
