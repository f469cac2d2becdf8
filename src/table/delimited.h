// Rows and headers of CSV and TSV.
#pragma once

#include "table/cells.h"

// Passes over blank rows. Leaves `cells` with nothing filled at the end of the file.
bool delimited_next_row(Reading *reading, Cells *cells, char delimiter);
bool delimited_read_names(Reading *reading, const Cells *header, bool allows_repeats,
                          Strings *names);
bool delimited_refuse_wide_row(Reading *reading, size_t cells, size_t header_line, size_t names,
                               char delimiter);
