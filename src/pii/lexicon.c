#include "pii/lexicon.h"

#include <string.h>

uint64_t key_of(const char *letters, size_t length)
{
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = key_with(key, (uint8_t)letters[i]);
    return key;
}

static void add_key(Lexicon *lexicon, uint64_t key, Traits traits)
{
    size_t slot = slot_of(lexicon, key);
    lexicon->slots[slot].key = key;
    lexicon->slots[slot].traits |= traits;
}

static void add_list(Lexicon *lexicon, const WordList *list)
{
    for (const char *word = list->words; *word; word += *word == ' ') {
        size_t length = strcspn(word, " _");
        uint64_t key = key_of(word, length);
        word += length;
        if (*word == '_') {
            add_key(lexicon, key, OPENS_PHRASE);
            length = strcspn(++word, " ");
            key = phrase_key(key, key_of(word, length));
            word += length;
        }
        add_key(lexicon, key, list->traits);
    }
}

void lexicon_fill(Lexicon *lexicon)
{
    const WordList *const groups[] = {cue_lists, english_lists, name_lists, place_lists, NULL};
    for (const WordList *const *group = groups; *group; group++)
        for (const WordList *list = *group; list->words; list++)
            add_list(lexicon, list);
}
