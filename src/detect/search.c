#include "detect/search.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(WINDOW_SIZE <= UINT16_MAX, "an Origin must hold any offset in a window");

static void search_view(const View *view)
{
    const Search *search = view->search;
    find_exact_values(view, &search->detector->exact);
    if (wants(view, FINDING_SECRET))
        find_credentials(view, &search->detector->tokens);
    if (wants(view, FINDING_EMAIL))
        find_emails(view);
    find_numbers(view);
    if (search->decodes && view->depth < DEEPEST_ENCODING) {
        decode_radixes(view);
        decode_escapes(view);
    }
}

void search_block(Search *search, const char *bytes, size_t start, size_t end, size_t block)
{
    size_t from = block > start ? block : start;
    size_t to = lesser(block + BLOCK_SIZE, end);
    if (from >= to)
        return;
    // Plain search has no origins to keep, so it can follow a long key to its end.
    if (search->decodes)
        end = lesser(end, block + BLOCK_SIZE + BLOCK_AHEAD);
    search->window_start = from - lesser(from - start, BLOCK_BEHIND);
    search->from = from - search->window_start;
    search->to = to - search->window_start;
    search_view(&(View){
        .search = search,
        .bytes = (const uint8_t *)bytes + (search->window_start - start),
        .length = end - search->window_start,
        .from = search->from,
        .to = search->to,
        .encoding = "",
    });
}

static size_t count_starting_before(const Origin *origins, size_t length, size_t offset)
{
    size_t low = 0;
    while (low < length) {
        size_t middle = (low + length) / 2;
        if (origins[middle].start < offset)
            low = middle + 1;
        else
            length = middle;
    }
    return low;
}

void search_decoded(const View *parent, const char *encoding, const uint8_t *bytes,
                    const Origin *origins, size_t length)
{
    View view = {
        .search = parent->search,
        .bytes = bytes,
        .length = length,
        .from = count_starting_before(origins, length, parent->search->from),
        .to = count_starting_before(origins, length, parent->search->to),
        .origins = origins,
        .encoding = parent->depth ? parent->encoding : encoding,
        .depth = parent->depth + 1,
    };
    if (view.from < view.to)
        search_view(&view);
}

// A placeholder before an "@" looks like an address that runs on past it. Nothing else can hide in
// one, but for a secret that is a plain word of it.
static bool is_placeholder(const View *view, const Match *match)
{
    size_t end = placeholder_end(view, match->start);
    if (match->kind == FINDING_EMAIL)
        return end && peek(view, end) == '@';
    return match->kind == FINDING_SECRET && end >= match->end &&
           (end == match->end || match->end - match->start <= strlen("placeholder"));
}

void report_match(const View *view, Match match)
{
    Search *search = view->search;
    if (match.start < view->from || match.start >= view->to || !wants(view, match.kind))
        return;
    if ((match.plus_for_space && !search->decodes) || is_placeholder(view, &match))
        return;
    size_t start = view->origins ? view->origins[match.start].start : match.start;
    size_t end = view->origins ? view->origins[match.end - 1].end : match.end;
    Candidate candidate = {
        .finding = {match.kind, match.detail,
                    match.plus_for_space && !view->depth ? "url" : view->encoding,
                    search->window_start + start, search->window_start + end},
        .depth = view->depth,
        .order = search->found.count,
    };
    *APPEND(&search->found) = candidate;
}

// The longest is best, then the one under the fewest encodings.
static int compare_candidates(const void *left_item, const void *right_item)
{
    const Candidate *left = left_item;
    const Candidate *right = right_item;
    if (left->finding.start != right->finding.start)
        return left->finding.start < right->finding.start ? -1 : 1;
    if (left->finding.end != right->finding.end)
        return left->finding.end > right->finding.end ? -1 : 1;
    if (left->depth != right->depth)
        return left->depth - right->depth;
    return (left->order > right->order) - (left->order < right->order);
}

void search_sort(Search *search)
{
    SORT(&search->found, compare_candidates);
}

void search_free(Search *search)
{
    free(search->found.items);
    search->found.items = NULL;
    search->found.count = 0;
}
