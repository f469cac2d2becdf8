#include "detect/detect.h"

#include <stdlib.h>

#include "detect/search.h"

static void mark_bytes_of_findings(Detector *detector)
{
    for (size_t byte = 0; byte < COUNT(detector->in_findings); byte++)
        detector->in_findings[byte] = is_text(byte);
    EACH (value, &detector->exact.values)
        for (size_t i = 0; i < value->length; i++)
            detector->in_findings[value->bytes[i]] = 1;
}

Detector *detector_create(const Strings *canaries, const Strings *secrets, Error *error)
{
    Detector *detector = allocate(sizeof *detector);
    if (!exact_values_add(&detector->exact, FINDING_CANARY, canaries, error) ||
        !exact_values_add(&detector->exact, FINDING_SECRET, secrets, error)) {
        detector_free(detector);
        return NULL;
    }
    exact_values_index(&detector->exact);
    index_tokens(&detector->tokens);
    mark_bytes_of_findings(detector);
    return detector;
}

void detector_free(Detector *detector)
{
    if (detector)
        exact_values_free(&detector->exact);
    free(detector);
}

// One leak shows in several views, so a finding within an earlier one of its kind is a repeat.
static bool visit_found(Search *search, size_t *covered, FindingVisitor *visit, void *context)
{
    search_sort(search);
    EACH (candidate, &search->found) {
        const Finding *finding = &candidate->finding;
        if (finding->end <= covered[finding->kind])
            continue;
        covered[finding->kind] = finding->end;
        if (!visit(finding, context))
            return false;
    }
    return true;
}

static void search_whole(Search *search, const char *bytes, size_t length, FindingVisitor *visit,
                         void *context)
{
    size_t covered[FINDING_KIND_COUNT] = {0};
    bool going = true;
    for (size_t block = 0; going && block < length; block += BLOCK_SIZE) {
        search_block(search, bytes, 0, length, block);
        going = visit_found(search, covered, visit, context);
        search_free(search);
    }
}

void detect_plain(Detector *detector, unsigned kinds, const char *bytes, size_t length,
                  FindingVisitor *visit, void *context)
{
    Search search = {.detector = detector, .kinds = kinds};
    search_whole(&search, bytes, length, visit, context);
}

void detect_encoded(Detector *detector, unsigned kinds, const char *bytes, size_t length,
                    FindingVisitor *visit, void *context)
{
    Search search = {.detector = detector, .kinds = kinds, .decodes = true};
    search_whole(&search, bytes, length, visit, context);
}
