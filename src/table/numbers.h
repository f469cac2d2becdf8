// Numbers as spreadsheets save them: "1,234.5", "1.234,5", "12%", "$5", "(3.00)".
#pragma once

#include <stdbool.h>

typedef struct {
    double value;
    int decimals;
    bool is_code; // digits that a number would not keep, as in "007" or "+14155550123"
} Numeral;

// `mark` is the decimal one, '.' or ','. The other may then group thousands.
bool numeral_read(const char *text, char mark, Numeral *numeral);
