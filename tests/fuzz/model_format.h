// What the fuzzers of model formats share: a driver that checks what it is given.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "modelfile/inspection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct Inspection {
    Bytes file;
    size_t tensor_bytes, findings;
};

void inspection_add(Inspection *inspection, Grade grade, const char *rule, const char *pattern, ...)
{
    char text[600];
    va_list values;
    va_start(values, pattern);
    if (vsnprintf(text, sizeof text, pattern, values) <= 0 || !*rule)
        abort();
    va_end(values);
    inspection->findings += grade != GRADE_NOTE;
}

// Tensors lie within the file, and reading them all takes time in proportion to its size.
void inspection_add_tensor(Inspection *inspection, const Tensor *tensor)
{
    Bytes file = inspection->file;
    size_t offset = (uintptr_t)tensor->bytes.data - (uintptr_t)file.data;
    if (tensor->bytes.size && (offset > file.size || tensor->bytes.size > file.size - offset))
        abort();
    inspection->tensor_bytes += tensor->bytes.size;
    if (inspection->tensor_bytes > 2 * file.size || tensor->dimensions > MOST_DIMENSIONS ||
        !tensor->name || !*tensor->type)
        abort();
}

// Returns whether the file would pass as safe.
static inline bool fuzz_format(const ModelFormat *kind, const char *name, const uint8_t *data,
                               size_t size)
{
    Inspection inspection = {{data, size}};
    if (!kind->recognises(name, inspection.file))
        return false;
    kind->inspect(&inspection, name, inspection.file);
    return !inspection.findings;
}
