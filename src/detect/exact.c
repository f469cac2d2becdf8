// A bit filter passes few positions, and those are looked up among the sorted values.
#include "detect/exact.h"

#include <stdlib.h>
#include <string.h>

#include "detect/search.h"

static void add_value(ExactValues *exact, FindingKind kind, const char *text, bool plus_for_space)
{
    size_t length = strnlen(text, LONGEST_EXACT_VALUE);
    uint8_t *bytes = allocate(length);
    for (size_t i = 0; i < length; i++)
        bytes[i] = plus_for_space && text[i] == ' ' ? '+' : text[i];
    *APPEND(&exact->values) = (ExactValue){bytes, length, kind, plus_for_space};
}

bool exact_values_add(ExactValues *exact, FindingKind kind, const Strings *texts, Error *error)
{
    for (size_t i = 0; texts && i < texts->count; i++) {
        const char *text = texts->items[i];
        if (strlen(text) < SHORTEST_EXACT_VALUE)
            return fail(error, "a %s needs at least %d bytes to be told from ordinary traffic",
                        kind == FINDING_CANARY ? "canary" : "secret", SHORTEST_EXACT_VALUE);
        add_value(exact, kind, text, false);
        if (memchr(text, ' ', strnlen(text, LONGEST_EXACT_VALUE)))
            add_value(exact, kind, text, true);
    }
    return true;
}

static int compare_with_bytes(const ExactValue *value, const uint8_t *bytes, size_t length)
{
    int order = memcmp(value->bytes, bytes, lesser(value->length, length));
    return order ? order : (value->length > length) - (value->length < length);
}

static int compare_values(const void *left, const void *right)
{
    const ExactValue *other = right;
    return compare_with_bytes(left, other->bytes, other->length);
}

// The first of `value` and its prefixes with which `bytes` start.
static const ExactValue *opening_value(const ExactValue *value, const uint8_t *bytes, size_t length)
{
    while (value && (value->length > length || memcmp(value->bytes, bytes, value->length) != 0))
        value = value->prefix;
    return value;
}

static uint32_t opening_hash(const uint8_t *bytes)
{
    uint32_t opening;
    memcpy(&opening, bytes, sizeof opening);
    return opening * UINT32_C(0x9e3779b1) >> (32 - OPENING_HASH_BITS);
}

void exact_values_index(ExactValues *exact)
{
    SORT(&exact->values, compare_values);
    const ExactValue *previous = NULL;
    EACH (value, &exact->values) {
        uint32_t hash = opening_hash(value->bytes);
        exact->openings[hash / 8] |= 1U << hash % 8;
        value->prefix = opening_value(previous, value->bytes, value->length);
        previous = value;
    }
}

void exact_values_free(ExactValues *exact)
{
    EACH (value, &exact->values) {
        explicit_bzero(value->bytes, value->length);
        free(value->bytes);
    }
    free(exact->values.items);
}

// Any value that `bytes` start with is a prefix of the last one that sorts no later than they do.
static const ExactValue *longest_value(const ExactValues *exact, const uint8_t *bytes,
                                       size_t length)
{
    size_t low = 0;
    size_t high = exact->values.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_with_bytes(&exact->values.items[middle], bytes, length) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? opening_value(&exact->values.items[low - 1], bytes, length) : NULL;
}

static void report_values_at(const View *view, const ExactValues *exact, size_t at)
{
    unsigned seen = 0;
    const ExactValue *value = longest_value(exact, view->bytes + at, view->length - at);
    for (; value; value = value->prefix) {
        if (seen >> value->kind & 1 || (value->plus_for_space && !view->search->decodes))
            continue;
        seen |= 1U << value->kind;
        report_match(view, (Match){value->kind, "exact value", at, at + value->length,
                                   value->plus_for_space});
    }
}

void find_exact_values(const View *view, const ExactValues *exact)
{
    if (!exact->values.count || !(wants(view, FINDING_CANARY) || wants(view, FINDING_SECRET)))
        return;
    size_t to = lesser(view->to, back_from(view->length, SHORTEST_EXACT_VALUE - 1));
    for (size_t at = view->from; at < to; at++) {
        uint32_t hash = opening_hash(view->bytes + at);
        if (exact->openings[hash / 8] >> hash % 8 & 1)
            report_values_at(view, exact, at);
    }
}
