// Finds measurements that two parts share. Rows are compared by value, so a copy is found under
// another name, format or clock. A plant at rest repeats itself, so only varied rows are evidence.
#include <string.h>

#include "base/random.h"
#include "sim/twin/recording.h"

enum {
    STRETCH = 16,      // runs of equal rows
    VARIED = 8,        // distinct rows in a stretch
    VARIED_AT_END = 3, // where one part ends as the other begins
};

typedef struct {
    uint64_t mark;
    size_t row;
} Stretch;
typedef LIST(Stretch) Stretches;

typedef struct {
    uint64_t *marks; // one for each row
    size_t count;
} Marks;

// A row in each.
typedef struct {
    size_t ours, theirs;
} Match;

static bool is_in_both(const Recording *ours, const Recording *theirs, size_t signal)
{
    return ours->columns[signal] != NO_COLUMN && theirs->columns[signal] != NO_COLUMN;
}

// By the signals from `first` up to `end`.
static uint64_t *mark_rows(const Recording *ours, const Recording *theirs, size_t first, size_t end)
{
    uint64_t *marks = allocate(ours->rows * sizeof *marks), bits;
    for (size_t row = 0; row < ours->rows; row++)
        for (size_t signal = first; signal < end; signal++)
            if (is_in_both(ours, theirs, signal)) {
                memcpy(&bits, &(double){recording_row(ours, row)[signal] + 0.0}, sizeof bits);
                marks[row] = random_at(random_at(marks[row], 0), bits);
            }
    return marks;
}

static bool has_distinct(const uint64_t *marks, size_t count, size_t wanted)
{
    size_t distinct = 0;
    for (size_t i = 0; i < count && distinct < wanted; i++) {
        size_t first = 0;
        while (marks[first] != marks[i])
            first++;
        distinct += first == i;
    }
    return distinct == wanted;
}

static Stretches list_stretches(Marks rows)
{
    AUTO_FREE uint64_t *runs = allocate(rows.count * sizeof *runs);
    AUTO_FREE size_t *starts = allocate((rows.count + 1) * sizeof *starts);
    Stretches stretches = {0};
    size_t count = 0;
    for (size_t row = 0; row < rows.count; row++)
        if (!row || rows.marks[row] != rows.marks[row - 1]) {
            starts[count] = row;
            runs[count++] = rows.marks[row];
        }
    starts[count] = rows.count;
    for (size_t first = 0; first + STRETCH <= count; first++) {
        uint64_t mark = 0;
        for (size_t i = first; i < first + STRETCH; i++)
            mark = random_at(mark ^ runs[i], starts[i + 1] - starts[i]);
        if (has_distinct(runs + first, STRETCH, VARIED))
            *APPEND(&stretches) = (Stretch){mark, starts[first]};
    }
    return stretches;
}

static bool share_stretch(Marks ours, Marks theirs, Match *match)
{
    Stretches sought = list_stretches(ours), known = list_stretches(theirs);
    const Stretch *found = NULL;
    SORT(&known, compare_uint64s);
    for (size_t i = 0; known.count && i < sought.count && !found; i++)
        if ((found = bsearch(&sought.items[i], known.items, known.count, sizeof *found,
                             compare_uint64s)))
            *match = (Match){sought.items[i].row, found->row};
    bool is_shared = found;
    free(sought.items);
    free(known.items);
    return is_shared;
}

// Whether `inner` lies wholly within `outer`, or begins with its last rows.
static bool begins_within(Marks inner, Marks outer, size_t *row)
{
    const uint64_t *whole = memmem(outer.marks, outer.count * sizeof(uint64_t), inner.marks,
                                   inner.count * sizeof(uint64_t));
    if (whole) {
        *row = (size_t)(whole - outer.marks);
        return true;
    }
    for (size_t count = 1; count <= inner.count && count <= outer.count && count <= 4096; count++) {
        *row = outer.count - count;
        if (memcmp(outer.marks + *row, inner.marks, count * sizeof(uint64_t)) == 0 &&
            has_distinct(inner.marks, count, VARIED_AT_END))
            return true;
    }
    return false;
}

static bool share_values(const Recording *ours, const Recording *theirs, Match *match)
{
    bool shares_output = false;
    for (size_t signal = ours->inputs; signal < ours->width; signal++)
        shares_output |= is_in_both(ours, theirs, signal);
    AUTO_FREE uint64_t *our_marks = mark_rows(ours, theirs, 0, ours->width);
    AUTO_FREE uint64_t *their_marks = mark_rows(theirs, ours, 0, ours->width);
    Marks left = {our_marks, ours->rows}, right = {their_marks, theirs->rows};
    size_t row;
    if (shares_output && begins_within(left, right, &row))
        *match = (Match){0, row};
    else if (shares_output && begins_within(right, left, &row))
        *match = (Match){row, 0};
    else
        return shares_output && share_stretch(left, right, match);
    return true;
}

// The other columns may have been changed, and the measurement not.
static bool share_measurement(const Recording *ours, const Recording *theirs, Match *match)
{
    for (size_t signal = ours->inputs; signal < ours->width; signal++) {
        AUTO_FREE uint64_t *our_marks = mark_rows(ours, theirs, signal, signal + 1);
        AUTO_FREE uint64_t *their_marks = mark_rows(theirs, ours, signal, signal + 1);
        if (share_stretch((Marks){our_marks, ours->rows}, (Marks){their_marks, theirs->rows},
                          match))
            return true;
    }
    return false;
}

// Of one file.
static bool share_cells(const Recording *ours, const Recording *theirs, Match *match)
{
    size_t first = ours->first > theirs->first ? ours->first : theirs->first;
    *match = (Match){first - ours->first, first - theirs->first};
    if (match->ours >= ours->rows || match->theirs >= theirs->rows)
        return false;
    for (size_t i = ours->inputs; i < ours->width; i++)
        for (size_t j = theirs->inputs; j < theirs->width; j++)
            if (ours->columns[i] != NO_COLUMN && ours->columns[i] == theirs->columns[j])
                return true;
    return false;
}

bool require_apart(const PartPlan *calibration, const PartPlan *validation, Error *error)
{
    const Recording *ours = validation->recording, *theirs = calibration->recording;
    Match match = {0};
    if (!(digest_equal(&calibration->digest, &validation->digest) &&
          share_cells(ours, theirs, &match)) &&
        !share_values(ours, theirs, &match) && !share_measurement(ours, theirs, &match))
        return true;
    return fail(error,
                "%s:%zu: from here the validation shares data with the calibration (%s:%zu); "
                "validate on another record, or split this one with `until` and `from`",
                validation->at.name, validation->frame.lines[ours->first + match.ours],
                calibration->at.name, calibration->frame.lines[theirs->first + match.theirs]);
}
