// Finds the delimiter and the header of CSV or TSV, from its first rows.
#pragma once

#include <stdbool.h>

typedef struct {
    char delimiter;
    const char *header; // within the text
} Layout;

// `likely` wins a tie.
Layout layout_find(const char *text, const char *known_columns, char likely);
