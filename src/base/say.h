// Messages for a person, on stderr. For programs only: libraries return an Error.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/memory.h"

// One message, led by "cloche: ". No control character but a newline gets through, so pass names
// that a workload chose through text_for_terminal first.
void say(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
bool wants_colour(FILE *stream);

// Lines that wait until stderr has room, for a program that must not block.
typedef struct {
    Strings lines;
    size_t shown;
} Backlog;

// The text is made safe for a terminal, newlines too.
void backlog_add(Backlog *backlog, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void backlog_show(Backlog *backlog, bool is_raw_terminal, bool may_block);
