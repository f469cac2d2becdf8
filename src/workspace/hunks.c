// Myers' algorithm in linear space. Past a fixed effort it settles for a longer diff, never a wrong
// one.
#include "workspace/hunks.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum {
    CONTEXT = 3,
    MOST_EDITS_SEARCHED = 1024
};
#define MOST_STEPS INT64_C(400000000)

typedef struct {
    const char *start;
    size_t length; // with its newline, if it has one
    uint32_t hash;
    bool changed;
} Line;

typedef LIST(Line) Lines;

typedef struct {
    Line *old;
    long old_count;
    Line *new;
    long new_count;
} Span;

typedef struct {
    long old;
    long new;
} Point;

static Lines split_lines(const Buffer *text)
{
    Lines lines = {0};
    for (size_t at = 0; at < text->length;) {
        Line *line = APPEND(&lines);
        line->start = text->data + at;
        do
            line->hash = line->hash * 16777619 ^ (unsigned char)text->data[at];
        while (text->data[at++] != '\n' && at < text->length);
        line->length = (size_t)(text->data + at - line->start);
    }
    APPEND(&lines); // so that an empty text has an array too
    lines.count--;
    return lines;
}

static bool same(const Line *left, const Line *right)
{
    return left->hash == right->hash && left->length == right->length &&
           memcmp(left->start, right->start, left->length) == 0;
}

// Takes diagonal k one edit further, from the span's start or its end. `reach[k]` is how many old
// lines the path has passed, or -1 once it has left the span.
static long extend(const Span *span, long *reach, long k, long edits, bool from_end, int64_t *steps)
{
    long down = k < edits && reach[k + 1] - k <= span->new_count ? reach[k + 1] : -1;
    long right =
        k > -edits && reach[k - 1] >= 0 && reach[k - 1] < span->old_count ? reach[k - 1] + 1 : -1;
    long x = edits == 0 ? 0 : down > right ? down : right;
    for (long y = x - k; x >= 0 && x < span->old_count && y < span->new_count; x++, y++, ++*steps)
        if (!(from_end
                  ? same(&span->old[span->old_count - 1 - x], &span->new[span->new_count - 1 - y])
                  : same(&span->old[x], &span->new[y])))
            break;
    ++*steps;
    return reach[k] = x;
}

// A point on a shortest path or, if that is too far to find, the furthest one reached.
static Point find_split(const Span *span, int64_t *steps)
{
    static long ahead_cells[2 * MOST_EDITS_SEARCHED + 3];
    static long behind_cells[2 * MOST_EDITS_SEARCHED + 3];
    long *ahead = ahead_cells + MOST_EDITS_SEARCHED + 1;
    long *behind = behind_cells + MOST_EDITS_SEARCHED + 1;
    long delta = span->old_count - span->new_count;
    Point best = {0, 0};
    for (long edits = 0; edits <= MOST_EDITS_SEARCHED && *steps < MOST_STEPS; edits++) {
        for (long k = -edits; k <= edits; k += 2) {
            long x = extend(span, ahead, k, edits, false, steps);
            long facing = delta - k;
            if (x >= 0 && delta % 2 && facing > -edits && facing < edits && behind[facing] >= 0 &&
                x + behind[facing] >= span->old_count)
                return (Point){x, x - k};
            if (x >= 0 && 2 * x - k > best.old + best.new)
                best = (Point){x, x - k};
        }
        for (long k = -edits; k <= edits; k += 2) {
            long x = extend(span, behind, k, edits, true, steps);
            long facing = delta - k;
            if (x >= 0 && delta % 2 == 0 && facing >= -edits && facing <= edits &&
                ahead[facing] >= 0 && x + ahead[facing] >= span->old_count)
                return (Point){ahead[facing], ahead[facing] - facing};
        }
    }
    return best;
}

static void skip(Span *span, Point by)
{
    *span = (Span){span->old + by.old, span->old_count - by.old, span->new + by.new,
                   span->new_count - by.new};
}

static void mark_changes(Span span, int64_t *steps)
{
    for (;;) {
        while (span.old_count && span.new_count && same(span.old, span.new))
            skip(&span, (Point){1, 1});
        while (span.old_count && span.new_count &&
               same(&span.old[span.old_count - 1], &span.new[span.new_count - 1])) {
            span.old_count--;
            span.new_count--;
        }
        Point split = span.old_count && span.new_count ? find_split(&span, steps) : (Point){0, 0};
        if (split.old + split.new == 0 || split.old + split.new == span.old_count + span.new_count)
            break;
        mark_changes((Span){span.old, split.old, span.new, split.new}, steps);
        skip(&span, split);
    }
    for (long i = 0; i < span.old_count; i++)
        span.old[i].changed = true;
    for (long i = 0; i < span.new_count; i++)
        span.new[i].changed = true;
}

// The next line of the diff from `at`, and its sign; NULL at the end.
static const Line *step(const Span *all, Point *at, char *sign)
{
    bool has_old = at->old < all->old_count;
    bool has_new = at->new < all->new_count;
    *sign = (char)(has_old && all->old[at->old].changed   ? '-'
                   : has_new && all->new[at->new].changed ? '+'
                                                          : ' ');
    if (!has_old && !has_new)
        return NULL;
    const Line *line = *sign == '+' ? &all->new[at->new] : &all->old[at->old];
    at->old += *sign != '+';
    at->new += *sign != '-';
    return line;
}

static void write_hunk(Buffer *out, const Span *all, Point start, Point end)
{
    long old_count = end.old - start.old;
    long new_count = end.new - start.new;
    buffer_format(out, "@@ -%ld,%ld +%ld,%ld @@\n", start.old + (old_count > 0), old_count,
                  start.new + (new_count > 0), new_count);
    char sign;
    for (const Line *line;
         (start.old < end.old || start.new < end.new) && (line = step(all, &start, &sign));) {
        buffer_add(out, &sign, 1);
        buffer_add(out, line->start, line->length);
        if (line->start[line->length - 1] != '\n')
            buffer_add_text(out, "\n\\ No newline at end of file\n");
    }
}

static void write_hunks(Buffer *out, const Span *all)
{
    Point at = {0, 0};
    Point start = at;
    Point end = at;
    bool open = false;
    long calm = 0; // unchanged lines since the last change
    char sign;
    for (Point before = at; step(all, &at, &sign); before = at) {
        if (sign != ' ' && !open) {
            long lead = calm < CONTEXT ? calm : CONTEXT;
            start = (Point){before.old - lead, before.new - lead};
            open = true;
        }
        calm = sign == ' ' ? calm + 1 : 0;
        if (calm <= CONTEXT)
            end = at;
        if (open && calm > 2L * CONTEXT) {
            write_hunk(out, all, start, end);
            open = false;
        }
    }
    if (open)
        write_hunk(out, all, start, end);
}

void hunks_write(Buffer *out, const Buffer *old_text, const Buffer *new_text)
{
    Lines old = split_lines(old_text);
    Lines new = split_lines(new_text);
    Span all = {old.items, (long)old.count, new.items, (long)new.count};
    int64_t steps = 0;
    mark_changes(all, &steps);
    write_hunks(out, &all);
    free_pointer(&old.items);
    free_pointer(&new.items);
}
