#include "workspace/hunks.h"

#include "base/text.h"
#include "support.h"

#define NO_NEWLINE "\\ No newline at end of file\n"

enum {
    MOST_SMALL_LINES = 40
};

static char *diff(const char *old, const char *new)
{
    AUTO_BUFFER Buffer old_text = buffer_of_text(old);
    AUTO_BUFFER Buffer new_text = buffer_of_text(new);
    Buffer out = buffer_with_maximum(16 * MIB);
    hunks_write(&out, &old_text, &new_text);
    return buffer_take(&out);
}

// With its newline, if it has one.
static size_t line_length(const char *text)
{
    size_t length = 0;
    while (text[length] && text[length++] != '\n')
        continue;
    return length;
}

typedef struct {
    const char *patch, *old; // what is still unread
    long old_line, new_line; // how many lines are behind
    size_t edits;
    Buffer result;
} Patching;

static long read_after(Patching *patching, const char *lead)
{
    check(strncmp(patching->patch, lead, strlen(lead)) == 0, "no '%s' at '%.40s'", lead,
          patching->patch);
    char *end;
    long number = strtol(patching->patch + strlen(lead), &end, 10);
    patching->patch = end;
    return number;
}

static void apply_line(Patching *patching)
{
    char sign = *patching->patch;
    check(sign == ' ' || sign == '-' || sign == '+', "no sign at '%.40s'", patching->patch);
    const char *line = patching->patch + 1;
    size_t length = line_length(line);
    patching->patch = line + length;
    if (starts_with(patching->patch, NO_NEWLINE)) {
        patching->patch += strlen(NO_NEWLINE);
        length--;
    }
    if (sign != '+') {
        assert_int_equal(line_length(patching->old), length);
        assert_memory_equal(patching->old, line, length);
        patching->old += length;
        patching->old_line++;
    }
    if (sign != '-') {
        buffer_add(&patching->result, line, length);
        patching->new_line++;
    }
    patching->edits += sign != ' ';
}

// Stricter than patch(1): every number and every line of context must be right.
static void apply_hunk(Patching *patching)
{
    long old_start = read_after(patching, "@@ -");
    long old_count = read_after(patching, ",");
    long new_start = read_after(patching, " +");
    long new_count = read_after(patching, ",");
    assert_true(starts_with(patching->patch, " @@\n"));
    patching->patch += 4;
    // An empty range names the line before it.
    old_start -= old_count > 0;
    new_start -= new_count > 0;
    for (; patching->old_line < old_start; patching->old_line++, patching->new_line++) {
        size_t length = line_length(patching->old);
        buffer_add(&patching->result, patching->old, length);
        patching->old += length;
    }
    assert_int_equal(patching->old_line, old_start);
    assert_int_equal(patching->new_line, new_start);
    while (*patching->patch && *patching->patch != '@')
        apply_line(patching);
    assert_int_equal(patching->old_line, old_start + old_count);
    assert_int_equal(patching->new_line, new_start + new_count);
}

// Returns how many lines the diff adds and removes.
static size_t assert_round_trip(const char *old, const char *new)
{
    AUTO_FREE char *patch = diff(old, new);
    Patching patching = {patch, old, .result = buffer_with_maximum(16 * MIB)};
    while (*patching.patch)
        apply_hunk(&patching);
    buffer_add_text(&patching.result, patching.old);
    assert_owned(buffer_take(&patching.result), new);
    return patching.edits;
}

// From the longest common subsequence, by dynamic programming.
static size_t fewest_edits(const char *old, const char *new)
{
    size_t common[MOST_SMALL_LINES + 1][MOST_SMALL_LINES + 1] = {{0}};
    size_t rows = 0;
    size_t columns = 0;
    for (const char *line = new; *line; line += line_length(line))
        columns++;
    for (; *old; old += line_length(old), rows++) {
        const char *line = new;
        for (size_t j = 0; j < columns; j++, line += line_length(line)) {
            bool same =
                line_length(line) == line_length(old) && !memcmp(line, old, line_length(old));
            size_t above = common[rows][j + 1];
            size_t left = common[rows + 1][j];
            common[rows + 1][j + 1] = same ? common[rows][j] + 1 : above > left ? above : left;
        }
    }
    return rows + columns - 2 * common[rows][columns];
}

static char *random_text(uint64_t *seed, size_t lines, size_t kinds)
{
    Buffer text = buffer_with_maximum(MIB);
    for (size_t i = 0; i < lines; i++)
        buffer_format(&text, "%.0zu%s", random_below(seed, kinds), // 0 gives an empty line
                      i + 1 < lines || random_below(seed, 4) ? "\n" : "");
    return buffer_take(&text);
}

TEST(writes_the_unified_format)
{
    assert_owned(diff("", ""), "");
    assert_owned(diff("a\nb", "a\nb"), "");
    assert_owned(diff("", "a\n"), "@@ -0,0 +1,1 @@\n+a\n");
    assert_owned(diff("a\n", ""), "@@ -1,1 +0,0 @@\n-a\n");
    assert_owned(diff("a", "a\n"), "@@ -1,1 +1,1 @@\n-a\n" NO_NEWLINE "+a\n");
    assert_owned(diff("a\r\n", "a\n"), "@@ -1,1 +1,1 @@\n-a\r\n+a\n");
}

TEST(hunks_join_only_where_their_context_meets)
{
    assert_owned(diff("x\n1\n2\n3\n4\n5\n6\ny\n", "1\n2\n3\n4\n5\n6\n"),
                 "@@ -1,8 +1,6 @@\n-x\n 1\n 2\n 3\n 4\n 5\n 6\n-y\n");
    assert_owned(diff("x\n1\n2\n3\n4\n5\n6\n7\ny\n", "1\n2\n3\n4\n5\n6\n7\n"),
                 "@@ -1,4 +1,3 @@\n-x\n 1\n 2\n 3\n@@ -6,4 +5,3 @@\n 5\n 6\n 7\n-y\n");
}

TEST(small_diffs_apply_and_are_minimal)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        size_t kinds = 2 + random_below(&seed, 8);
        size_t most = 1 + random_below(&seed, MOST_SMALL_LINES);
        AUTO_FREE char *old = random_text(&seed, random_below(&seed, most + 1), kinds);
        AUTO_FREE char *new = random_text(&seed, random_below(&seed, most + 1), kinds);
        check(assert_round_trip(old, new) == fewest_edits(old, new), "from\n%s\nto\n%s", old, new);
    }
}

TEST(scattered_edits_apply)
{
    uint64_t seed = 2;
    for (int round = 0; round < 100; round++) {
        AUTO_FREE char *old = random_text(&seed, 400, 50);
        AUTO_BUFFER Buffer new = buffer_with_maximum(MIB);
        size_t edits = 0;
        for (const char *line = old; *line; line += line_length(line)) {
            size_t choice = random_below(&seed, 30);
            if (choice == 0)
                buffer_add_text(&new, "@@ -1,1 +1,1 @@\n");
            if (choice != 1)
                buffer_add(&new, line, line_length(line));
            edits += choice <= 1;
        }
        assert_in_range(assert_round_trip(old, buffer_text(&new)), 0, edits);
    }
}

TEST(diffs_past_the_search_limit_still_apply)
{
    uint64_t seed = 3;
    static const size_t sizes[][2] = {{3000, 3000}, {4000, 30}, {30, 4000}};
    EACH_OF (size, sizes) {
        AUTO_FREE char *old = random_text(&seed, (*size)[0], 200);
        AUTO_FREE char *new = random_text(&seed, (*size)[1], 200);
        assert_true(assert_round_trip(old, new) > 2048);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_the_unified_format),
        cmocka_unit_test(hunks_join_only_where_their_context_meets),
        cmocka_unit_test(small_diffs_apply_and_are_minimal),
        cmocka_unit_test(scattered_edits_apply),
        cmocka_unit_test(diffs_past_the_search_limit_still_apply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
