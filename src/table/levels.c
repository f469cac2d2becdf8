#include "table/levels.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static uint32_t *slot_for(const LevelIndex *index, const Strings *levels, const char *text)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)text, strlen(text), index->key);
    for (;; hash++) {
        uint32_t *slot = &index->slots[hash & (index->size - 1)];
        if (!*slot || strcmp(levels->items[*slot - 1], text) == 0)
            return slot;
    }
}

static void grow(LevelIndex *index, const Strings *levels)
{
    if (!index->size)
        randombytes_buf(index->key, sizeof index->key);
    free(index->slots);
    index->size = index->size ? index->size * 4 : 16;
    index->slots = allocate(index->size * sizeof *index->slots);
    for (uint32_t i = 0; i < levels->count; i++)
        *slot_for(index, levels, levels->items[i]) = i + 1;
}

uint32_t level_place(LevelIndex *index, Strings *levels, const char *text)
{
    if (levels->count * 2 >= index->size)
        grow(index, levels);
    uint32_t *slot = slot_for(index, levels, text);
    if (!*slot) {
        strings_add(levels, text);
        *slot = (uint32_t)levels->count;
    }
    return *slot - 1;
}

void level_index_free(LevelIndex *index)
{
    free(index->slots);
    *index = (LevelIndex){0};
}
