// Comparing what a model wrote with what was looked for.
#pragma once

#include "base/memory.h"

typedef LIST(double) Numbers;

// In lower case and Unicode's compatibility form, with no invisible characters.
char *fold(const char *text);
// The folded words, with one space before, between and after them.
char *fold_words(const char *text);
// Only its folded letters and digits.
char *squeeze(const char *text);
bool is_word_byte(char byte);
// Whether some word starts with `stem`, whatever the case.
bool has_stem(const char *text, const char *stem);
// "1,250.5" and "1.250,5" are each one number. Digits within a word are none.
Numbers numbers_in(const char *text);
bool numbers_have(const Numbers *numbers, double number);
// Also with spaces between the thousands.
bool has_number(const char *text, double number);
