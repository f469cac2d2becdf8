// Takes known secret values out of a stream, however it is cut into chunks.
#pragma once

#include "base/buffer.h"
#include "base/memory.h"

#define SCRUBBED "[scrubbed]"

// Moves what is settled from `pending` to `out`. Unless `last`, a tail that may begin a secret
// stays pending.
void scrub(const Strings *secrets, Buffer *pending, Buffer *out, bool last);
char *scrub_text(const Strings *secrets, const char *text);
