// The way out to the conductor. Answers are held back, so that many go in one write. Those before
// a step that crashes, exits or takes long still arrive, so a failure is put at its true time.
#pragma once

#include <stddef.h>

#include "base/error.h"

// Once in a process, since it takes over the signals of a crash.
bool answers_open(int fd, Error *error);
void answers_add(const void *bytes, size_t length);
void answers_flush(void);
