// Splits one row of CSV or TSV into its cells.
#pragma once

#include "table/reading.h"

// As a delimiter: the whole line is one cell.
#define ONE_COLUMN '\n'

typedef struct Cells {
    Buffer text; // the cells, each ended by a NUL
    size_t starts[MOST_COLUMNS + 1];
    size_t lengths[MOST_COLUMNS + 1];
    const char *spelt[MOST_COLUMNS + 1]; // where each stands in the row, within any quotes
    bool is_quoted[MOST_COLUMNS + 1];
    size_t count;
    size_t filled; // how many are not blank
    size_t extent; // up to the last that is not blank
    const char *problem;
    bool is_spaced; // set by the caller: a space after a delimiter is part of the delimiter
} Cells;

Cells *cells_new(void);
void cells_free(Cells **cells);
#define AUTO_CELLS __attribute__((cleanup(cells_free)))

// Where the next row starts; NULL if this one has a problem.
const char *cells_split(Cells *cells, const char *text, char delimiter);
// "" past the last.
const char *cells_at(const Cells *cells, size_t index);
