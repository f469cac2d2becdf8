// A block is searched for good once its whole window has come. Settling searches the blocks after
// it with what there is; they are searched again later, so what was reported is remembered.
#include "detect/sieve.h"

#include <stdlib.h>
#include <string.h>

#include "detect/search.h"

_Static_assert(BLOCK_SIZE + BLOCK_AHEAD == SIEVE_REACH, "a block waits for its window");
_Static_assert(SIEVE_REACH % BLOCK_SIZE == 0, "a block's marks must not wrap");
_Static_assert(FINDING_KIND_COUNT <= 8, "a byte holds a mark for each kind");

static size_t stream_end(const Sieve *sieve)
{
    return sieve->window_start + sieve->window.length;
}

// A finding that was reported may have grown since: it is known by its start.
static void report_once(Sieve *sieve, const Finding *finding)
{
    if (!sieve->reported)
        sieve->reported = allocate(SIEVE_REACH);
    unsigned char *kinds = &sieve->reported[finding->start % SIEVE_REACH];
    if (sieve->stopped || finding->end <= sieve->covered[finding->kind] ||
        *kinds >> finding->kind & 1)
        return;
    *kinds |= 1U << finding->kind;
    sieve->covered[finding->kind] = finding->end;
    sieve->stopped = !sieve->visit(finding, sieve->context);
}

static void sift_block(Sieve *sieve, size_t block)
{
    Search search = {.detector = sieve->detector, .kinds = sieve->kinds, .decodes = true};
    search_block(&search, sieve->window.data, sieve->window_start, stream_end(sieve), block);
    // The end of one message must not hide a word that opens the next.
    if (sieve->settled > back_from(block, BLOCK_BEHIND))
        search_block(&search, sieve->window.data + (sieve->settled - sieve->window_start),
                     sieve->settled, stream_end(sieve), block);
    search_sort(&search);
    EACH (candidate, &search.found)
        report_once(sieve, &candidate->finding);
    search_free(&search);
}

static void finish_block(Sieve *sieve)
{
    sift_block(sieve, sieve->searched);
    if (sieve->reported)
        memset(sieve->reported + sieve->searched % SIEVE_REACH, 0, BLOCK_SIZE);
    sieve->searched += BLOCK_SIZE;
    size_t kept_from = sieve->searched - BLOCK_BEHIND;
    buffer_drop_front(&sieve->window, kept_from - sieve->window_start);
    sieve->window_start = kept_from;
}

void sieve_add(Sieve *sieve, const char *bytes, size_t length, bool settle)
{
    sieve->window.maximum = WINDOW_SIZE;
    while (length && !sieve->stopped) {
        size_t missing = sieve->searched + SIEVE_REACH - stream_end(sieve);
        size_t taken = lesser(length, missing);
        buffer_add(&sieve->window, bytes, taken);
        bytes += taken;
        length -= taken;
        if (taken == missing)
            finish_block(sieve);
    }
    if (!settle || sieve->stopped || sieve->settled == stream_end(sieve))
        return;
    for (size_t block = sieve->searched; block < stream_end(sieve); block += BLOCK_SIZE)
        sift_block(sieve, block);
    sieve->settled = stream_end(sieve);
}

void sieve_free(Sieve *sieve)
{
    buffer_free(&sieve->window);
    free(sieve->reported);
    *sieve = (Sieve){sieve->detector, sieve->kinds, sieve->visit, sieve->context};
}
