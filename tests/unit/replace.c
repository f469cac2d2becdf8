#include "gate/replace.h"

#include "gate/base64.h"
#include "support.h"

static char *replace_in_pieces(const Needles *needles, const char *text, uint64_t *seed)
{
    Replacer replacer = {needles};
    Buffer out = buffer_with_maximum(MIB);
    for (size_t left = strlen(text); left;) {
        size_t length = random_below(seed, left + 1);
        replacer_add(&replacer, (Bytes){text, length}, false, &out);
        text += length;
        left -= length;
    }
    replacer_add(&replacer, (Bytes){"", 0}, true, &out);
    return buffer_take(&out);
}

TEST(cutting_changes_nothing)
{
    Needles needles = {0};
    needles_add(&needles, "abab", "1");
    needles_add(&needles, "ab", "2");
    needles_add(&needles, "bbbab", "3");
    assert_owned(replace_all(&needles, "ababab-bbbab-bbba"), "12-3-bbba");
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[24] = {0};
        for (size_t i = random_below(&seed, sizeof text); i--;)
            text[i] = "aabbb-"[random_below(&seed, 6)];
        AUTO_FREE char *whole = replace_all(&needles, text);
        assert_owned(replace_in_pieces(&needles, text, &seed), whole);
    }
    needles_free(&needles);
}

TEST(only_a_possible_start_is_held_back)
{
    Needles needles = {0};
    needles_add_spellings(&needles, "secret-value", "X");
    Replacer replacer = {&needles};
    AUTO_BUFFER Buffer out = buffer_with_maximum(KIB);
    replacer_add(&replacer, (Bytes){"data: 1\n\nsec", strlen("data: 1\n\nsec")}, false, &out);
    assert_text(out.data, "data: 1\n\n");
    replacer_add(&replacer, (Bytes){"t\n", 2}, false, &out);
    assert_text(out.data, "data: 1\n\nsect\n");
    needles_free(&needles);
}

TEST(base64_is_known_at_each_alignment)
{
    Needles needles = {0};
    needles_add_spellings(&needles, "secret?>value", "!");
    for (int before = 0; before < 3; before++) {
        for (int after = 0; after < 3; after++) {
            AUTO_FREE char *plain = format("%*ssecret?>value%*s", before, "", after, "");
            AUTO_FREE char *encoded = base64_encode((Bytes){plain, strlen(plain)});
            AUTO_FREE char *clean = replace_all(&needles, encoded);
            check(strchr(clean, '!') && strlen(clean) <= strlen(encoded) - 15, "%s", clean);
        }
    }
    needles_free(&needles);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cutting_changes_nothing),
        cmocka_unit_test(only_a_possible_start_is_held_back),
        cmocka_unit_test(base64_is_known_at_each_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
