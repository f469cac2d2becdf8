// The search of one block, and the matchers and decoders that take part in it.
//
// Input is searched in blocks at fixed offsets, each within a window of fixed size. What a block
// yields thus depends on its window alone, never on how the bytes arrived, and costs bounded time
// and memory whatever they are.
#pragma once

#include "detect/credentials.h"
#include "detect/exact.h"
#include "detect/view.h"

enum {
    BLOCK_BEHIND = 256,
    BLOCK_SIZE = 2048,
    BLOCK_AHEAD = 2048, // an encoded finding of up to this length is always seen whole
    WINDOW_SIZE = BLOCK_BEHIND + BLOCK_SIZE + BLOCK_AHEAD,
    DEEPEST_ENCODING = 3,
};

// Searches never change it.
struct Detector {
    ExactValues exact;
    TokenIndex tokens;
    uint8_t in_findings[256]; // 1 for text, and for any other byte of an exact value
};

typedef struct {
    Finding finding;
    int depth;
    size_t order;
} Candidate;

struct Search {
    const Detector *detector;
    unsigned kinds;
    bool decodes;
    size_t window_start; // in the input
    size_t from;         // the block, in its window
    size_t to;
    LIST(Candidate) found;
};

// Adds what starts in the block at `block` to search->found. `bytes` is the input from offset
// `start` to `end`, of which the block's window is used.
void search_block(Search *search, const char *bytes, size_t start, size_t end, size_t block);
// Puts what was found in order of start. Of those that start together, the best comes first.
void search_sort(Search *search);
void search_free(Search *search);

// For decoders: searches what they made of `parent`.
void search_decoded(const View *parent, const char *encoding, const uint8_t *bytes,
                    const Origin *origins, size_t length);
void decode_escapes(const View *view);
void decode_radixes(const View *view);
// -1 if it is no hex digit.
int hex_value(uint8_t byte);

// For matchers. Drops a match that starts outside the block or is of a kind not asked for.
void report_match(const View *view, Match match);
void find_emails(const View *view);
void find_numbers(const View *view);

static inline bool wants(const View *view, FindingKind kind)
{
    return view->search->kinds >> kind & 1;
}
