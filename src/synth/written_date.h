// A date as someone wrote it, so that another can be written the same way.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int year, month, day;
} Date;

typedef struct {
    size_t start, length;
    int value;
    const char *const *names; // for a month in words, those of its language
} DatePart;

typedef struct {
    const char *text;
    DatePart year, month, day; // where month and day could be either, in the order written
} WrittenDate;

bool written_date_read(const char *text, WrittenDate *written);
char *written_date_replace(const WrittenDate *written, Date date);
bool is_real_date(Date date);
