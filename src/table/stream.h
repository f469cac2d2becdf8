// Every value of a file, a row at a time, in bounded memory: for files of any size.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

#define TABLE_FORMATS "csv|tsv|json|jsonl|text"
typedef enum {
    FORMAT_GUESSED,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_JSONL,
    FORMAT_TEXT, // each line is a row, with one column named "text"
} TableFormat;

typedef struct {
    int format;
    char *delimiter;           // one character, "tab", or NULL to find it
    char *columns;             // "a,b,c" for a file that has no header, or NULL
    const char *known_columns; // as in TableHints; may be NULL
    void (*show_progress)(int64_t read, int64_t size); // may be NULL; `size` is 0 if unknown
} TableOptions;

typedef enum {
    DATUM_TEXT, // all of CSV
    DATUM_NUMBER,
    DATUM_BOOLEAN,
    DATUM_NULL,
} DatumKind;

typedef struct {
    const char *name; // of its column. In JSON a path, as in "customer.emails[]"
    size_t column;    // one number for each name, from 0, in the order first met
    const char *text; // UTF-8, unquoted and unescaped, ended by a NUL
    size_t length;
    DatumKind kind;
} Datum;

// It holds until the visitor returns.
typedef struct {
    const Datum *data;
    size_t count;
    size_t number; // from 1
    size_t line;
} DataRow;

// False stops the reading, and the reader puts FILE:LINE before the error.
typedef bool DataVisitor(const DataRow *row, void *context, Error *error);

// The path "-" is stdin. A ragged row is an error.
bool table_stream(const char *path, const TableOptions *options, DataVisitor *visit, void *context,
                  Error *error);
