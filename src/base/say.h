// Messages for a person, on stderr. For programs only: libraries return an Error.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// One message, led by "cloche: ". No control character but a newline gets through, so pass names
// that a workload chose through text_for_terminal first.
void say(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
bool wants_colour(FILE *stream);
