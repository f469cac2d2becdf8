// Cards, IBANs and national ids: numbers with a layout and a checksum.
#pragma once

#include "detect/view.h"

enum {
    LONGEST_NUMBER = 34
};

typedef struct {
    char text[LONGEST_NUMBER + 1]; // without separators
    size_t length;
    size_t end; // in the view
    bool plus_for_space;
} Number;

// Reads a whole number of that layout, not a part of a word, a decimal or a longer dashed code.
// In a layout, 9 is a digit, A a capital, X either, _ a space or a dash (the same throughout),
// ? one of those, a dot or nothing, and anything else itself.
bool read_number_as(const View *view, size_t at, const char *layout, Number *number);

// Each is tried at the start of a word.
void find_card_at(const View *view, size_t at);
void find_iban_at(const View *view, size_t at);
void find_national_id_at(const View *view, size_t at);
