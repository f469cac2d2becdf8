// What is known of a word, whatever its case and accents.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t Traits;
#define TRAIT(bit) (UINT64_C(1) << (bit))

// From a word's letters.
#define CAPITALISED TRAIT(0)
#define ALL_CAPITALS TRAIT(1)
#define LOWER_CASE TRAIT(2)
#define INITIAL TRAIT(3)
#define NUMBER TRAIT(4)
#define NUMBERED TRAIT(5) // starts with a digit, as 12, 12b and 3rd do
#define HAS_DIGIT TRAIT(6)
#define IDENTIFIER TRAIT(7) // camelCase or snake_case
#define ACCENTED TRAIT(8)
#define TAKEN TRAIT(9)    // by a finding
#define UNUSUAL TRAIT(10) // capitalised, and known not to be ordinary
#define DERIVED TRAIT(11) // capitalised, and ordinary by its form
// From the lists.
#define GIVEN_NAME TRAIT(12)
#define SURNAME TRAIT(13)
#define COMMON TRAIT(14)
#define GRAMMAR TRAIT(15)
#define DETERMINER TRAIT(16)
#define TITLE TRAIT(17)
#define ROLE TRAIT(18)
#define PARTICLE TRAIT(19)
#define INTRODUCES TRAIT(20)
#define MAY_INTRODUCE TRAIT(21)
#define PERSON_VERB TRAIT(22)
#define STREET_LAST TRAIT(23)
#define MAYBE_STREET TRAIT(24)
#define STREET_FIRST TRAIT(25)
#define STREET_BEFORE_NUMBER TRAIT(26)
#define UNIT TRAIT(27)
#define POST_BOX TRAIT(28)
#define ABBREVIATION TRAIT(29)
#define ADDRESS_CUE TRAIT(30)
#define PLACE TRAIT(31)
#define PLACE_CUE TRAIT(32)
#define PREPOSITION_OF_PLACE TRAIT(33)
#define LEGAL_FORM TRAIT(34)
#define COMPANY_WORD TRAIT(35)
#define EMPLOYER_CUE TRAIT(36)
#define MONTH TRAIT(37)
#define BIRTH_CUE TRAIT(38)
#define PHONE_CUE TRAIT(39)
#define PHONE_LABEL TRAIT(40)
#define CARD_CUE TRAIT(41)
#define DOCUMENT_CUE TRAIT(42)
#define PASSWORD_CUE TRAIT(43)
#define SERIAL_CUE TRAIT(44)
#define VERSION_CUE TRAIT(45)
#define CORNER TRAIT(46)
#define POSTCODE_CUE TRAIT(47)
#define PRONOUN TRAIT(48)
#define AUXILIARY TRAIT(49)
#define OPENS_PHRASE TRAIT(50)
#define SCHEME_CUE TRAIT(51)

#define LETTERS (CAPITALISED | ALL_CAPITALS | LOWER_CASE | INITIAL)

// `words` is lower-case ASCII, divided by spaces. An underscore joins two words into a phrase.
typedef struct {
    Traits traits;
    const char *words;
} WordList;

// Each ends with an empty list.
extern const WordList cue_lists[], english_lists[], name_lists[], place_lists[];

enum {
    LEXICON_BITS = 15
};

// Holds only 64-bit hashes: a word that is mistaken for another costs no more than a wrong guess.
typedef struct {
    struct {
        uint64_t key;
        Traits traits;
    } slots[1 << LEXICON_BITS];
} Lexicon;

static inline uint64_t key_with(uint64_t key, uint32_t letter)
{
    return (key ^ key >> 29 ^ letter) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t phrase_key(uint64_t first, uint64_t second)
{
    return key_with(first, '_') + second;
}

static inline size_t slot_of(const Lexicon *lexicon, uint64_t key)
{
    size_t slot = key >> (64 - LEXICON_BITS);
    while (lexicon->slots[slot].key && lexicon->slots[slot].key != key)
        slot = (slot + 1) % (1 << LEXICON_BITS);
    return slot;
}

static inline Traits look_up(const Lexicon *lexicon, uint64_t key)
{
    return lexicon->slots[slot_of(lexicon, key)].traits;
}

uint64_t key_of(const char *letters, size_t length);
// `lexicon` starts as zeros.
void lexicon_fill(Lexicon *lexicon);
