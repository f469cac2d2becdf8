// A template's filters.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool transform(const char *name, const char *text, Buffer *out, Error *error);
