// Little-endian fields from hostile bytes. Failure is sticky: read freely, check once.
#pragma once

#include <string.h>

#include "modelfile/inspection.h"

typedef struct {
    Bytes rest;
    bool failed;
} Wire;

// Empty once anything has failed.
static inline Bytes wire_take(Wire *wire, uint64_t size)
{
    if (wire->failed || size > wire->rest.size) {
        wire->failed = true;
        return (Bytes){(const uint8_t *)"", 0};
    }
    Bytes taken = {wire->rest.data, size};
    wire->rest = (Bytes){taken.data + size, wire->rest.size - size};
    return taken;
}

static inline uint64_t wire_number(Wire *wire, size_t size)
{
    Bytes field = wire_take(wire, size);
    uint64_t number = 0;
    for (size_t i = field.size; i > 0; i--)
        number = number << 8 | field.data[i - 1];
    return number;
}

static inline Wire wire_at(Bytes bytes, uint64_t offset)
{
    Wire wire = {bytes};
    wire_take(&wire, offset);
    return wire;
}

static inline Bytes spelling(const char *text)
{
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool spelling_begins(Bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

static inline bool spells(Bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && spelling_begins(bytes, text);
}

// Up to the first NUL.
char *spelling_copy(Bytes bytes);
// `words` are parted by single spaces.
bool spells_one_of(Bytes bytes, const char *words);
bool is_one_of(const char *word, const char *words);
// In either case; `suffixes` are lower-case, with their dots.
bool suffix_is_one_of(const char *file_name, const char *suffixes);
// Whether a path, joined to a folder on Linux or Windows, may name something outside it.
bool path_leaves_folder(Bytes path);
// The product of the shape and `unit`; false if that overflows.
bool shape_product(const Tensor *tensor, uint64_t unit, uint64_t *product);
