#include "pii/pii.h"

#include <stdlib.h>
#include <string.h>

#include "detect/detect.h"
#include "pii/columns.h"
#include "pii/escaped.h"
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

bool pii_finder_wants(const PiiFinder *finder, PiiType type)
{
    return finder->reading.types >> type & 1;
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

// As in "Part no. 482-19-3375" and "482-19-3375-B".
static bool is_article_number(const Words *words, const Word *first, const Finding *finding)
{
    const View *view = &words->view;
    const Word *label = first - 1 - is_among(words, first - 1, " no nr number ");
    size_t suffix = run_from(view, finding->end + 1, is_alnum, 3);
    bool has_suffix = peek(view, finding->end) == '-' && suffix && suffix < 3 &&
                      run_from(view, finding->end + 1, is_upper, suffix) == suffix;
    return (has_suffix || is_among(words, label, " invoice item model order part serial sku ")) &&
           !is_labelled(view, finding->start, "ssn|social|soc sec");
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
    while (finder->next->end <= finding->start)
        finder->next++;
    if (finding->kind == FINDING_SSN &&
        is_article_number(&finder->reading.words, finder->next, finding))
        return true;
    finder->detected_end = finding->end;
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
    if (seen & (BIRTH_CUE | CARD_CUE | DOCUMENT_CUE | PASSWORD_CUE | SCHEME_CUE))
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
        return true;
    const PiiSpan *only = found->items;
    return only->start > cell->start || only->end < cell->end;
}

static void find_as_written(PiiFinder *finder, PiiColumn column, const char *text, size_t length,
                            PiiSpans *found)
{
    Reading *reading = &finder->reading;
    reading->found = found;
    found->count = 0;
    words_read(&reading->words, text, length);
    find_by_form(finder, text, length);
    PiiSpan cell;
    if (pii_finder_wants(finder, column.type) && fill_from_column(column, &reading->words, &cell) &&
        column_decides(found, &cell)) {
        found->count = 0;
        *APPEND(found) = cell;
        return;
    }
    find_by_context(reading);
    put_in_order(found);
}

// Of two spans that overlap, the one that holds the other stays, or else each keeps a part.
static void settle_overlaps(PiiSpans *found)
{
    SORT(found, compare_spans);
    size_t kept = 0;
    EACH (span, found) {
        PiiSpan *last = kept ? &found->items[kept - 1] : NULL;
        if (last && span->end <= last->end)
            continue;
        if (last && span->start == last->start)
            kept--;
        else if (last && span->start < last->end)
            last->end = span->start;
        found->items[kept++] = *span;
    }
    found->count = kept;
}

static void add_escaped(PiiFinder *finder, const char *text, size_t length, PiiSpans *found)
{
    AUTO_FREE size_t *origins = allocate((length + 1) * sizeof *origins);
    AUTO_FREE char *plain = url_unescaped(text, length, origins);
    if (!plain)
        return;
    PiiSpans more = {0};
    find_as_written(finder, (PiiColumn){PII_TYPE_COUNT}, plain, strlen(plain), &more);
    EACH (span, &more) {
        size_t start = origins[span->start], end = origins[span->end];
        const char *detail =
            end - start > span->end - span->start ? DETAIL_URL_ENCODED : span->detail;
        *APPEND(found) = (PiiSpan){span->type, detail, span->by, start, end};
    }
    free(more.items);
    settle_overlaps(found);
}

void pii_find_in_cell(PiiFinder *finder, PiiColumn column, const char *text, size_t length,
                      PiiSpans *found)
{
    find_as_written(finder, column, text, length, found);
    if (memchr(text, '%', length))
        add_escaped(finder, text, length, found);
}

void pii_find(PiiFinder *finder, PiiType hint, const char *text, size_t length, PiiSpans *found)
{
    pii_find_in_cell(finder, (PiiColumn){hint, CELLS_THAT_FIT}, text, length, found);
}

const char *pii_type_name(PiiType type)
{
    static const char *const names[PII_TYPE_COUNT + 1] = {
        "email",         "phone",  "card",    "iban",   "ssn",      "national_id",  "ip",
        "date_of_birth", "person", "address", "secret", "location", "organisation", "none"};
    return names[type];
}
