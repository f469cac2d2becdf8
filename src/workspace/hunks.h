// The hunks of a unified diff between two texts. Does no I/O.
#pragma once

#include "base/buffer.h"

void hunks_write(Buffer *out, const Buffer *old_text, const Buffer *new_text);
