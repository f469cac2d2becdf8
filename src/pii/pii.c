#include "pii/pii.h"

#include <stdlib.h>

#include "detect/detect.h"
#include "pii/columns.h"

struct PiiFinder {
    unsigned types;
    Detector *detector;
    PiiSpans *found;
};
static const PiiType type_of_kind[] = {PII_SECRET, PII_SECRET, PII_CARD,       PII_IBAN,
                                       PII_EMAIL,  PII_SSN,    PII_NATIONAL_ID};

PiiFinder *pii_finder_create(unsigned types)
{
    PiiFinder *finder = allocate(sizeof *finder);
    Error error = {0};
    *finder = (PiiFinder){types, detector_create(NULL, NULL, &error)};
    return finder;
}

void pii_finder_free(PiiFinder *finder)
{
    if (finder)
        detector_free(finder->detector);
    free(finder);
}

static bool take_finding(const Finding *finding, void *context)
{
    PiiFinder *finder = context;
    PiiSpans *found = finder->found;
    PiiType type = type_of_kind[finding->kind];
    if (finder->types >> type & 1 &&
        (!found->count || found->items[found->count - 1].end <= finding->start))
        *APPEND(found) = (PiiSpan){type, finding->detail, "pattern", finding->start, finding->end};
    return true;
}

void pii_find(PiiFinder *finder, PiiType hint, const char *text, size_t length, PiiSpans *found)
{
    PiiSpan cell;
    found->count = 0;
    finder->found = found;
    detect_plain(finder->detector, ALL_FINDINGS, text, length, take_finding, finder);
    if (!found->count && finder->types >> hint & 1 && fill_from_column(hint, text, length, &cell))
        *APPEND(found) = cell;
}

const char *pii_type_name(PiiType type)
{
    static const char *const names[PII_TYPE_COUNT] = {
        "email",         "phone",  "card",    "iban",   "ssn",      "national_id", "ip",
        "date_of_birth", "person", "address", "secret", "location", "organisation"};
    return names[type];
}
