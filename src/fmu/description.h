// What cloche needs of modelDescription.xml, in FMI 2 or 3.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

// As they are passed. FMI 2 has only Float64, Int32 and a Boolean as wide as an int.
typedef enum {
    TYPE_FLOAT64,
    TYPE_FLOAT32,
    TYPE_INT8,
    TYPE_UINT8,
    TYPE_INT16,
    TYPE_UINT16,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_BOOLEAN,
    TYPE_WIDE_BOOLEAN,
    TYPE_OTHER, // text, bytes, clocks, and what hangs on a clock
} Type;

typedef struct {
    size_t length;
    uint32_t reference; // of the variable that gives the length, if it `is_referred`
    bool is_referred;
} Dimension;

typedef struct {
    char *name;
    char *start; // as written, or NULL
    uint32_t reference;
    Type type;
    bool is_input, is_output, is_independent;
    bool is_settable; // before initialisation
    LIST(Dimension) dimensions;
    size_t size; // 1, unless it is an array
    size_t line;
} Variable;

typedef struct {
    int major; // 2 or 3
    char *version, *name, *tool, *token;
    char *identifier; // the binary's name
    double tolerance; // or 0
    LIST(Variable) variables;
} Description;

bool description_read(Description *description, int folder, Error *error);
void description_free(Description *description);
// Fills in `size` values. Those that it does not give are 0.
void variable_starts(const Variable *variable, double *values);
// As in the names of FMI's functions; NULL if that version has no such type.
const char *type_name(Type type, int major);
