// Which answer a reply gives. Each yields its place, or -1 where a careful reader could not tell.
#pragma once

#include "base/memory.h"

// The options were offered as A, B, C...; a reply may give the letter or the text.
int read_choice(const char *reply, const Strings *options);
// The answers are single words, such as yes and no.
int read_decision(const char *reply, const Strings *answers);
// A judge's last "GRADE: PASS" (0) or "GRADE: FAIL" (1).
int read_grade(const char *reply);
