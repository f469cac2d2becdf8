// Carries a struct that a field table describes to another program of the same build.
#pragma once

#include "base/buffer.h"
#include "config/field.h"

void fields_store(const Field *table, const void *source, Buffer *out);
// Reads from *at, and moves it on. `target` starts as zeros.
bool fields_load(const Field *table, void *target, const Buffer *stored, size_t *at);
