// Where each suite's failing and unscored transcripts lie in their file. Suites interleave there,
// so one pass notes the places, and each transcript is read again when its turn comes.
#pragma once

#include <sys/types.h>

#include "record/json.h"

enum {
    MOST_TRANSCRIPTS = 2000,
    MOST_UNSCORED = 3, // for each suite
};

typedef struct {
    off_t offset;
    size_t length;
} Spot;

typedef struct {
    LIST(Spot) spots; // the first of them
    size_t total;
} Pile;

typedef struct {
    Pile failing, unscored;
} Piles;

typedef struct {
    int fd;
    Piles *by_suite; // and one more, for suites that the result does not list
    size_t suite_count;
    size_t unreadable; // lines
    Error problem;     // its text is "" if the whole file was read
} Shelf;

#define AUTO_SHELF __attribute__((cleanup(shelf_close)))

// Keeps MOST_TRANSCRIPTS failing ones, shared evenly between the suites.
Shelf shelf_open(int folder, const json_t *suites);
// NULL if the file has changed.
json_t *shelf_read(const Shelf *shelf, const Spot *spot);
void shelf_close(Shelf *shelf);

// As in "case 7, retest, repeat 2".
char *transcript_place(const json_t *transcript);
// Text as it is, and anything else as JSON.
char *transcript_value(const json_t *value);
