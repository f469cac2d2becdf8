// `data synth --like`: rows made after those of a real table.
#pragma once

#include "data/task.h"
#include "table/writer.h"

// With `rows` 0, as many as the file has. The caller finishes the writer.
bool synth_like(Work *work, const char *path, int64_t rows, uint64_t seed, RowWriter *writer,
                Error *error);
// For a result that has the key "like".
void present_like(const json_t *result, Sheet *sheet);
