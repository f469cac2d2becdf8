// Copies a file with parts of its values replaced, and every other byte as it was.
#pragma once

#include "table/stream.h"

typedef struct {
    size_t start, end; // in bytes of the datum's text
    char *text;
} Edit;

// As table_stream, but the visitor may call table_replace.
bool table_rewrite(const char *path, const TableOptions *options, DataVisitor *visit, void *context,
                   FILE *out, Error *error);
// At most once for each datum, in the row's order. The edits are in order, and do not overlap.
void table_replace(const DataRow *row, const Datum *datum, const Edit *edits, size_t count);
char *text_after_edits(const Datum *datum, const Edit *edits, size_t count);
