// Finds the delimiter and the header of CSV or TSV, from its first rows.
#pragma once

#include <stdbool.h>

typedef struct {
    char delimiter;
    const char *header; // within the text
    bool is_likely;     // whether this is a table at all, rather than lines of text
    bool is_certain;
} Layout;

// `likely` wins a tie.
Layout layout_find(const char *text, const char *known_columns, char likely);
Layout layout_with(const char *text, const char *known_columns, char delimiter);
// Whether the row where the header should be is plainly data, like the row after it.
bool layout_lacks_header(const Layout *layout, const char *known_columns);
