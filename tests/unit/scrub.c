#include "record/scrub.h"

#include "support.h"

// Bit i of `cuts` ends a chunk after byte i.
static char *scrub_in_chunks(const Strings *secrets, const char *text, unsigned cuts)
{
    AUTO_BUFFER Buffer pending = buffer_with_maximum(KIB);
    Buffer out = buffer_with_maximum(KIB);
    for (size_t i = 0; text[i]; i++) {
        buffer_add(&pending, text + i, 1);
        if (cuts >> i & 1)
            scrub(secrets, &pending, &out, false);
    }
    scrub(secrets, &pending, &out, true);
    assert_int_equal(pending.length, 0);
    return buffer_take(&out);
}

static char *scrub_every_way(const Strings *secrets, const char *text)
{
    char *whole = scrub_text(secrets, text);
    EACH (secret, secrets)
        check(!strstr(whole, *secret), "'%s' survives in '%s'", *secret, whole);
    for (unsigned cuts = 0; cuts < 1U << strlen(text); cuts++) {
        AUTO_FREE char *pieced = scrub_in_chunks(secrets, text, cuts);
        check(same_text(pieced, whole), "'%s' cut by %#x gave '%s', not '%s'", text, cuts, pieced,
              whole);
    }
    return whole;
}

TEST(every_chunking_gives_the_same_answer)
{
    static const struct {
        const char *secrets, *text, *expected;
    } cases[] = {
        {"", "text", "text"},
        {"ABCD", "", ""},
        {"ABCD", "xABCDyABCD", "x" SCRUBBED "y" SCRUBBED},
        {"ABCD", "ABCxABC", "ABCxABC"},
        {"AAAB", "AAAAAB", "AA" SCRUBBED},
        {"ABC ABCDEF", "ABCDEF-ABC", SCRUBBED "-" SCRUBBED},
        {"ABCDEF ABC", "ABCDE-ABCD", SCRUBBED "DE-" SCRUBBED "D"},
        {"ABCDEF CD", "ABCDEFABCDE", SCRUBBED "AB" SCRUBBED "E"},
        {"A", "A-A", SCRUBBED "-" SCRUBBED},
    };
    EACH_OF (one, cases) {
        AUTO_STRINGS Strings secrets = strings_split(one->secrets, " ");
        assert_owned(scrub_every_way(&secrets, one->text), one->expected);
    }
}

static char *random_word(uint64_t *seed, size_t length)
{
    char *word = allocate(length + 1);
    for (size_t i = 0; i < length; i++)
        word[i] = "AB"[random_below(seed, 2)];
    return word;
}

// With two letters, secrets overlap and contain each other all the time.
TEST(no_overlapping_secret_survives_whole)
{
    uint64_t seed = 1;
    for (int round = 0; round < 150; round++) {
        AUTO_STRINGS Strings secrets = {0};
        for (int i = 0; i < 3; i++)
            strings_take(&secrets, random_word(&seed, 2 + random_below(&seed, 4)));
        AUTO_FREE char *text = random_word(&seed, 9);
        free(scrub_every_way(&secrets, text));
    }
}

TEST(overlapping_secrets_leave_no_rest)
{
    AUTO_STRINGS Strings secrets = strings_split("user1234 1234SECRET", " ");
    AUTO_FREE char *clean = scrub_every_way(&secrets, "<user1234SECRET>");
    assert_string_equal(clean, "<" SCRUBBED ">");
}

TEST(only_a_possible_start_stays_pending)
{
    AUTO_STRINGS Strings secrets = strings_split("ABCD", " ");
    AUTO_BUFFER Buffer pending = buffer_of("A\0ABx\xffzAB", 9);
    AUTO_BUFFER Buffer out = buffer_with_maximum(KIB);
    scrub(&secrets, &pending, &out, false);
    assert_int_equal(out.length, 7);
    assert_memory_equal(out.data, "A\0ABx\xffz", 7);
    assert_text(buffer_text(&pending), "AB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_chunking_gives_the_same_answer),
        cmocka_unit_test(no_overlapping_secret_survives_whole),
        cmocka_unit_test(overlapping_secrets_leave_no_rest),
        cmocka_unit_test(only_a_possible_start_stays_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
