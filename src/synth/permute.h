// A keyed permutation of numbers in any mix of radices, with no fixed point.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t value, radix;
} Place;

// For one use of the user's key.
typedef struct {
    unsigned char bytes[16];
} Subkey;

// Sorts numbers into classes, such as those with a right checksum and those with a wrong one.
typedef unsigned Classifier(const Place *places, void *context);

Subkey subkey_for(const unsigned char *key, const char *purpose, const char *detail);
uint64_t keyed_hash(const Subkey *key, const void *bytes, size_t length);
// To another number of the same class. `classify` may be NULL; the rarer the class, the slower.
void permute(const Subkey *key, Place *places, size_t count, Classifier *classify, void *context);
