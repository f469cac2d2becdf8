// Undoes base64 and hex. Where a blob starts is unknown, so each run of digits is decoded at every
// alignment. A wrong one gives noise, and only stretches that could hold a finding are searched.
#include "detect/search.h"

enum {
    GAP = 0xff,
    LONGEST_GAP = 16,
    FEWEST_DIGITS = SHORTEST_EXACT_VALUE * 8 / 6,
    SHORTEST_WRAPPED_LINE = 40,
};

// For each byte: a digit's value plus one, GAP for what may stand between digits, or else 0.
#define FOUR_DIGITS(first, value)                                                                  \
    [(first)] = (value) + 1, [(first) + 1] = (value) + 2, [(first) + 2] = (value) + 3,             \
    [(first) + 3] = (value) + 4
#define SIX_DIGITS(first, value)                                                                   \
    FOUR_DIGITS(first, value), [(first) + 4] = (value) + 5, [(first) + 5] = (value) + 6
#define TEN_DIGITS(first, value) FOUR_DIGITS(first, value), SIX_DIGITS((first) + 4, (value) + 4)
#define ALPHABET(first, value)                                                                     \
    TEN_DIGITS(first, value), TEN_DIGITS((first) + 10, (value) + 10),                              \
        SIX_DIGITS((first) + 20, (value) + 20)

#define BLANKS [' '] = GAP, ['\t'] = GAP, ['\r'] = GAP, ['\n'] = GAP

static const uint8_t hex_digits[256] = {
    TEN_DIGITS('0', 0), SIX_DIGITS('a', 10), SIX_DIGITS('A', 10), BLANKS, [':'] = GAP, ['+'] = GAP};
static const uint8_t base64_digits[256] = {
    ALPHABET('A', 0), ALPHABET('a', 26), TEN_DIGITS('0', 52), ['+'] = 63,
    ['-'] = 63,       ['/'] = 64,        ['_'] = 64,          BLANKS,
};

typedef struct {
    const char *name;
    const uint8_t *digits;
    unsigned bits;
    unsigned alignments;
    bool has_separators;
} Radix;

typedef struct {
    const View *view;
    const Radix *radix;
    size_t count;
    uint8_t values[WINDOW_SIZE];
    uint16_t places[WINDOW_SIZE]; // in the view
} Run;

int hex_value(uint8_t byte)
{
    return hex_digits[byte] == GAP ? -1 : hex_digits[byte] - 1;
}

static bool has_value(uint8_t entry)
{
    return entry && entry != GAP;
}

// The first place from `at` on with `count` bytes in a row that `table` knows, or `length`. One
// stranger rules out every place up to it, so noise is passed in strides.
static inline size_t next_stretch(const uint8_t *table, const uint8_t *bytes, size_t at,
                                  size_t length, size_t count)
{
    while (at + count <= length) {
        unsigned strangers = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            strangers |= (unsigned)!table[bytes[at + i]] << i;
        if (!strangers)
            return at;
        at += 32 - __builtin_clz(strangers);
    }
    return length;
}

// Searches bytes `start` to `end` of what the digits from `first` on were decoded to.
static void search_stretch(const Run *run, size_t first, const uint8_t *bytes, size_t start,
                           size_t end)
{
    Origin origins[WINDOW_SIZE];
    const uint16_t *places = run->places + first;
    unsigned bits = run->radix->bits;
    for (size_t i = start; i < end; i++)
        origins[i - start] = (Origin){origin_of(run->view, places[i * 8 / bits]).start,
                                      origin_of(run->view, places[(i * 8 + 7) / bits]).end};
    search_decoded(run->view, run->radix->name, bytes + start, origins, end - start);
}

// May write up to two bytes past the length that it returns.
static size_t decode(const Run *run, size_t first, size_t last, uint8_t *out)
{
    const uint8_t *end = run->values + last;
    if (run->radix->bits == 4) {
        for (const uint8_t *pair = run->values + first; pair + 1 < end; pair += 2)
            *out++ = pair[0] << 4 | pair[1];
        return (last - first) / 2;
    }
    for (const uint8_t *four = run->values + first; four + 1 < end; four += 4) {
        *out++ = four[0] << 2 | four[1] >> 4;
        *out++ = four[1] << 4 | (four + 2 < end ? four[2] >> 2 : 0);
        *out++ = four + 3 < end ? four[2] << 6 | four[3] : 0;
    }
    return (last - first) * 3 / 4;
}

// The first byte from `at` on that cannot be in a finding.
static size_t stretch_end(const uint8_t *in_findings, const uint8_t *bytes, size_t at,
                          size_t length)
{
    while (at < length && in_findings[bytes[at]])
        at++;
    return at;
}

// A stretch keeps the byte on each side, which tells a matcher that it stands in binary data.
static void search_alignment(const Run *run, size_t first, size_t last)
{
    const uint8_t *in_findings = run->view->search->detector->in_findings;
    uint8_t bytes[WINDOW_SIZE];
    size_t length = decode(run, first, last, bytes);
    for (size_t end = 0;;) {
        size_t start = next_stretch(in_findings, bytes, end, length, SHORTEST_EXACT_VALUE);
        if (start == length || run->places[first + start * 8 / run->radix->bits] >= run->view->to)
            return;
        end = stretch_end(in_findings, bytes, start, length);
        search_stretch(run, first, bytes, back_from(start, 1), lesser(end + 1, length));
    }
}

static void search_digits(const Run *run, size_t first, size_t last)
{
    size_t fewest = SHORTEST_EXACT_VALUE * 8 / run->radix->bits;
    for (size_t skipped = 0; skipped < run->radix->alignments && first + skipped + fewest <= last;
         skipped++)
        search_alignment(run, first + skipped, last);
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

// The length of a line break with its indent, or of what divides hex pairs; otherwise 0.
static size_t gap_at(const View *view, const Radix *radix, size_t at)
{
    uint8_t byte = peek(view, at);
    if (byte == '\n' || byte == '\r' || (radix->has_separators && byte == ' '))
        return run_from(view, at, is_blank, LONGEST_GAP);
    return radix->has_separators && (byte == ':' || byte == '+');
}

static size_t add_digits(Run *run, size_t at)
{
    const uint8_t *digits = run->radix->digits;
    const uint8_t *bytes = run->view->bytes;
    size_t count = run->count;
    for (size_t end = run->view->length; at < end && has_value(digits[bytes[at]]); at++, count++) {
        run->values[count] = digits[bytes[at]] - 1;
        run->places[count] = at;
    }
    run->count = count;
    return at;
}

// Searches the run that starts at `at`, across gaps, and returns its end. A short line may be no
// part of what follows it and would blur its start, so the pieces between are searched alone too.
static size_t search_run(Run *run, size_t at)
{
    size_t piece = 0;
    run->count = 0;
    for (;;) {
        size_t end = add_digits(run, at);
        size_t next = end + gap_at(run->view, run->radix, end);
        if (!has_value(run->radix->digits[peek(run->view, next)])) {
            if (piece)
                search_digits(run, piece, run->count);
            search_digits(run, 0, run->count);
            return end;
        }
        if (end - at < SHORTEST_WRAPPED_LINE) {
            search_digits(run, piece, run->count);
            piece = run->count;
        }
        at = next;
    }
}

static void search_runs(const View *view, const Radix *radix)
{
    Run run;
    run.view = view;
    run.radix = radix;
    size_t at = 0;
    while ((at = next_stretch(radix->digits, view->bytes, at, view->length, FEWEST_DIGITS)) <
           view->to) {
        while (radix->digits[peek(view, at)] == GAP)
            at++;
        if (radix->digits[peek(view, at)])
            at = search_run(&run, at);
    }
}

void decode_radixes(const View *view)
{
    search_runs(view, &(Radix){"base64", base64_digits, 6, 4, false});
    search_runs(view, &(Radix){"hex", hex_digits, 4, 2, true});
}
