#include "pii/pii.h"

#include <stdlib.h>

#include "detect/detect.h"
#include "pii/columns.h"
#include "pii/recognisers.h"

enum {
    SHORTEST_DETECTED = 6
};

struct PiiFinder {
    Lexicon lexicon;
    Detector *detector;
    Reading reading;
    Word *next; // the first word that the detector's next finding can touch
    size_t detected_end;
};

PiiFinder *pii_finder_create(unsigned types)
{
    PiiFinder *finder = allocate(sizeof *finder);
    Error unused = {0}; // only exact values can be refused
    finder->detector = detector_create(NULL, NULL, &unused);
    lexicon_fill(&finder->lexicon);
    finder->reading = (Reading){.words.lexicon = &finder->lexicon, .types = types};
    return finder;
}

void pii_finder_free(PiiFinder *finder)
{
    if (!finder)
        return;
    detector_free(finder->detector);
    words_free(&finder->reading.words);
    free(finder);
}

static void take(Reading *reading, Word *first, PiiSpan span)
{
    for (Word *word = first; word < reading->words.end && word->start < span.end; word++)
        word->traits = TAKEN;
    if (reading->types >> span.type & 1)
        *APPEND(reading->found) = span;
}

bool claim(Reading *reading, Word *first, PiiSpan span)
{
    for (const Word *word = first; word < reading->words.end && word->start < span.end; word++)
        if (has(word, TAKEN))
            return false;
    take(reading, first, span);
    return true;
}

bool claim_words(Reading *reading, Word *first, const Word *last, PiiType type, const char *detail,
                 const char *by)
{
    return claim(reading, first, (PiiSpan){type, detail, by, first->start, last->end});
}

static bool take_detected(const Finding *finding, void *context)
{
    static const struct {
        PiiType type;
        const char *by;
    } kinds[FINDING_KIND_COUNT] = {
        [FINDING_SECRET] = {PII_SECRET, "pattern"},
        [FINDING_CARD] = {PII_CARD, "checksum"},
        [FINDING_IBAN] = {PII_IBAN, "checksum"},
        [FINDING_EMAIL] = {PII_EMAIL, "pattern"},
        [FINDING_SSN] = {PII_SSN, "pattern"},
        [FINDING_NATIONAL_ID] = {PII_NATIONAL_ID, "checksum"},
    };
    PiiFinder *finder = context;
    if (finding->start < finder->detected_end)
        return true;
    finder->detected_end = finding->end;
    while (finder->next->end <= finding->start)
        finder->next++;
    take(&finder->reading, finder->next,
         (PiiSpan){kinds[finding->kind].type, finding->detail, kinds[finding->kind].by,
                   finding->start, finding->end});
    return true;
}

static void find_by_form(PiiFinder *finder, const char *text, size_t length)
{
    finder->next = finder->reading.words.first;
    finder->detected_end = 0;
    bool has_digit = finder->reading.words.seen & HAS_DIGIT;
    unsigned kinds = has_digit ? ALL_FINDINGS : 1 << FINDING_EMAIL | 1 << FINDING_SECRET;
    if (length >= SHORTEST_DETECTED)
        detect_plain(finder->detector, kinds, text, length, take_detected, finder);
    if (has_digit)
        find_ip_addresses(&finder->reading);
}

static void find_by_context(Reading *reading)
{
    Traits seen = reading->words.seen;
    if (seen & (BIRTH_CUE | CARD_CUE | DOCUMENT_CUE | PASSWORD_CUE))
        find_labelled_values(reading);
    if (seen & NUMBERED)
        find_phones(reading);
    if (!(seen & LETTERS))
        return;
    find_addresses(reading);
    if (seen & (LEGAL_FORM | COMPANY_WORD | EMPLOYER_CUE))
        find_organisations(reading);
    find_people(reading);
    if (reading->types >> PII_LOCATION & 1)
        find_locations(reading);
}

static int compare_spans(const void *left_item, const void *right_item)
{
    const PiiSpan *left = left_item;
    const PiiSpan *right = right_item;
    return (left->start > right->start) - (left->start < right->start);
}

// Spans share no word, but may share a sign at their edge.
static void put_in_order(PiiSpans *found)
{
    SORT(found, compare_spans);
    for (size_t i = 1; i < found->count; i++)
        if (found->items[i - 1].end > found->items[i].start)
            found->items[i - 1].end = found->items[i].start;
}

// The column wins, unless the cell is just one value whose form says more.
static bool column_decides(const PiiSpans *found, const PiiSpan *cell)
{
    if (found->count != 1)
        return !found->count || found->items[0].type != cell->type;
    const PiiSpan *only = found->items;
    return only->start > cell->start || only->end < cell->end;
}

void pii_find(PiiFinder *finder, PiiType hint, const char *text, size_t length, PiiSpans *found)
{
    Reading *reading = &finder->reading;
    reading->found = found;
    found->count = 0;
    words_read(&reading->words, text, length);
    find_by_form(finder, text, length);
    PiiSpan cell;
    if (reading->types >> hint & 1 && fill_from_column(hint, text, length, &cell) &&
        column_decides(found, &cell)) {
        found->count = 0;
        *APPEND(found) = cell;
        return;
    }
    find_by_context(reading);
    put_in_order(found);
}

const char *pii_type_name(PiiType type)
{
    static const char *const names[PII_TYPE_COUNT + 1] = {
        "email",         "phone",  "card",    "iban",   "ssn",      "national_id",  "ip",
        "date_of_birth", "person", "address", "secret", "location", "organisation", "none"};
    return names[type];
}
