// Writes rows that cloche made. In CSV and TSV, no cell can be taken for a formula.
#pragma once

#include "table/stream.h"

typedef struct {
    FILE *out;
    TableFormat format; // any but the first and the last
    size_t rows;
} RowWriter;

// By the ending of `path`, which may be NULL; `usual` if that says nothing.
TableFormat format_for_output(const char *path, TableFormat usual);
// Every row has the same names. The first also writes the header.
void writer_add_row(RowWriter *writer, const Datum *data, size_t count);
void writer_finish(RowWriter *writer);
