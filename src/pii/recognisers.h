// The recognisers. Each reads the words that earlier ones left, at a bounded cost for each word.
#pragma once

#include "pii/pii.h"
#include "pii/words.h"

typedef struct {
    Words words;
    unsigned types;
    PiiSpans *found;
} Reading;

// Takes the words that the span touches, of which `first` is the first, and notes the span if its
// type is wanted. Does nothing if one of them is taken.
bool claim(Reading *reading, Word *first, PiiSpan span);
bool claim_words(Reading *reading, Word *first, const Word *last, PiiType type, const char *detail,
                 const char *by);

void find_ip_addresses(Reading *reading);
// Dates of birth, passwords, documents' numbers and rare cards: what only a label gives away.
void find_labelled_values(Reading *reading);
void find_phones(Reading *reading);
void find_addresses(Reading *reading);
void find_organisations(Reading *reading);
void find_people(Reading *reading);
void find_locations(Reading *reading);
