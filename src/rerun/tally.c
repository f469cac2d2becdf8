#include "rerun/tally.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DIFFERENCES = 20
};

Agreement agreement_begin(void)
{
    return (Agreement){0, 0, json_array(), json_array(), json_array()};
}

bool agreement_covers(Agreement *agreement, const char *aspect, bool is_recorded)
{
    json_array_append_new(is_recorded ? agreement->aspects : agreement->not_compared,
                          json_string(aspect));
    return is_recorded;
}

void agreement_object(Agreement *agreement, char *reason)
{
    if (json_array_size(agreement->differences) < MOST_DIFFERENCES)
        json_array_append_new(agreement->differences, json_text(reason));
    free(reason);
}

void agreement_count(Agreement *agreement, char *difference)
{
    agreement->compared++;
    agreement->same += !difference;
    if (difference)
        agreement_object(agreement, difference);
}

static int compare_keys(const void *left, const void *right)
{
    return strverscmp(((const Observation *)left)->key, ((const Observation *)right)->key);
}

static void fold_repeats(Observations *list)
{
    SORT(list, compare_keys);
    size_t kept = 0;
    EACH (each, list) {
        if (kept && compare_keys(each, &list->items[kept - 1]) == 0) {
            list->items[kept - 1].count++;
            free(each->key);
            free(each->value);
        } else {
            list->items[kept++] = (Observation){each->key, each->value, 1};
        }
    }
    list->count = kept;
}

static char *tell_apart(const Observation *first, const Observation *second, bool counts_repeats)
{
    if (first->value && second->value && strcmp(first->value, second->value) != 0)
        return format("%.300s was %.200s in the first run, and %.200s in the second", first->key,
                      first->value, second->value);
    if (counts_repeats && first->count != second->count)
        return format("%.300s has a count of %zu in the first run, and %zu in the second",
                      first->key, first->count, second->count);
    return NULL;
}

void agreement_match(Agreement *agreement, Observations *first, Observations *second,
                     bool counts_repeats)
{
    fold_repeats(first);
    fold_repeats(second);
    for (size_t left = 0, right = 0; left < first->count || right < second->count;) {
        int order = left == first->count ? 1
                    : right == second->count
                        ? -1
                        : compare_keys(&first->items[left], &second->items[right]);
        agreement_count(
            agreement,
            order < 0   ? format("%.300s is only in the first run", first->items[left].key)
            : order > 0 ? format("%.300s is only in the second run", second->items[right].key)
                        : tell_apart(&first->items[left], &second->items[right], counts_repeats));
        left += order <= 0;
        right += order >= 0;
    }
}

json_t *agreement_end(Agreement *agreement, bool agrees)
{
    if (!agreement->compared)
        agreement_object(agreement, copy_text("the two records hold nothing to compare"));
    return json_pack("{sb sI sI so so so}", "agrees", agrees && agreement->compared, "compared",
                     (json_int_t)agreement->compared, "same", (json_int_t)agreement->same,
                     "differences", agreement->differences, "aspects", agreement->aspects,
                     "not_compared", agreement->not_compared);
}

void observations_free(Observations *observations)
{
    EACH (each, observations) {
        free(each->key);
        free(each->value);
    }
    free(observations->items);
}
