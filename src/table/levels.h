// Finds a text's place in a list of distinct texts.
#pragma once

#include <stdint.h>

#include "base/memory.h"

// It starts as zeros, beside an empty list.
typedef struct {
    uint32_t *slots; // a place plus one, or 0
    size_t size;
    unsigned char key[16]; // random, so that no file can be made to collide
} LevelIndex;

#define AUTO_LEVEL_INDEX __attribute__((cleanup(level_index_free)))

// Adds the text to `levels` if it is new.
uint32_t level_place(LevelIndex *index, Strings *levels, const char *text);
void level_index_free(LevelIndex *index);
