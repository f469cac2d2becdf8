#include "base/text.h"

#include "support.h"

TEST(ends_and_blanks)
{
    assert_true(starts_with("abc", "ab") && starts_with("", ""));
    assert_false(starts_with("ab", "abc"));
    assert_true(ends_with("abc", "bc") && ends_with("abc", ""));
    assert_false(ends_with("bc", "abc"));
    char padded[] = " \ta b\r\n";
    char blank[] = " \n ";
    assert_text(trim(padded), "a b");
    assert_text(trim(blank), "");
    assert_text(plural(0), "s");
    assert_text(plural(1), "");
}

static size_t encode(uint32_t point, size_t size, char bytes[4])
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(leads[size] | point);
    return size;
}

TEST(utf8_has_one_whole_form_for_each_character)
{
    for (uint32_t point = 0; point < 0x200000; point += point < 0x110100 ? 1 : 0x101) {
        size_t shortest = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
        bool exists = point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
        for (size_t size = shortest; size <= 4; size++) {
            char bytes[4];
            bool valid = is_utf8(bytes, encode(point, size, bytes));
            check(valid == (exists && size == shortest), "U+%04X in %zu bytes", point, size);
            check(size == 1 || !is_utf8(bytes, size - 1), "U+%04X cut short", point);
        }
    }
}

TEST(invalid_bytes_are_escaped)
{
    assert_true(is_utf8("", 0));
    assert_owned(text_as_utf8("caf\xc3\xa9\n\x1b"), "caf\xc3\xa9\n\x1b");
    assert_owned(text_as_utf8("\x80\xff\xf8"), "\\x80\\xff\\xf8");
    assert_owned(text_as_utf8("\xe2\x82(\xc3\xa9"), "\\xe2\\x82(\xc3\xa9");
    assert_owned(text_as_utf8("\xc0\xaf"), "\\xc0\\xaf");
    assert_owned(text_as_utf8(""), "");
}

TEST(nothing_steers_a_terminal)
{
    assert_owned(text_for_terminal("\x1b[2J\r\n\t\x7f"), "\\x1b[2J\\x0d\\x0a\\x09\\x7f");
    assert_owned(text_for_terminal("~ \xc2\xa0\xe6\x97\xa5"), "~ \xc2\xa0\xe6\x97\xa5");
    static const uint32_t ranges[][2] = {{0x80, 0x9f}, {0x202a, 0x202e}, {0x2066, 0x2069}};
    EACH_OF (range, ranges) {
        for (uint32_t point = (*range)[0]; point <= (*range)[1]; point++) {
            char bytes[5] = "";
            size_t size = encode(point, point < 0x800 ? 2 : 3, bytes);
            AUTO_FREE char *safe = text_for_terminal(bytes);
            check(strlen(safe) == 4 * size, "U+%04X", point);
        }
    }
}

TEST(only_the_named_controls_are_kept)
{
    AUTO_BUFFER Buffer out = buffer_with_maximum(KIB);
    add_for_terminal(&out, "a\n\0\t\r", 5, "\n\t");
    assert_text(buffer_text(&out), "a\n\\x00\t\\x0d");
}

TEST(quotes_for_a_shell)
{
    assert_owned(shell_quote("--flag=/a/b_c.d"), "--flag=/a/b_c.d");
    assert_owned(shell_quote(""), "''");
    assert_owned(shell_quote("it's"), "'it'\\''s'");
    assert_owned(shell_quote("''"), "''\\'''\\'''");
    for (const char *special = " \t\n\"\\$`;&|<>()*?[]{}~#!"; *special; special++) {
        AUTO_FREE char *word = format("a%c", *special);
        AUTO_FREE char *quoted = format("'%s'", word);
        assert_owned(shell_quote(word), quoted);
    }
}

TEST(hex_goes_both_ways)
{
    assert_owned(hex_encode("\0\x7f\x80\xff", 4), "007f80ff");
    assert_owned(hex_encode("", 0), "");
    assert_owned(hex_decode_text(""), "");
    char every[256] = "";
    for (int i = 0; i < 255; i++)
        every[i] = (char)(i + 1);
    AUTO_FREE char *hex = hex_encode(every, 255);
    assert_owned(hex_decode_text(hex), every);
    static const char *const refused[] = {"6", "616", "6g", " 61", "-1", "0x61", "00", "610062"};
    EACH_OF (text, refused)
        check(!hex_decode_text(*text), "'%s'", *text);
}

TEST(finds_the_word_meant)
{
    AUTO_STRINGS Strings words = strings_split("run show verify memory workspace", " ");
    assert_text(nearest_word("memroy", &words, true), "memory");
    assert_text(nearest_word("rnu", &words, true), "run");
    assert_text(nearest_word("VERIFY", &words, true), "verify");
    assert_text(nearest_word("shw", &words, true), "show");
    assert_text(nearest_word("work", &words, true), "workspace");
    assert_null(nearest_word("banana", &words, true));
    assert_null(nearest_word("", &words, true));
    assert_non_null(nearest_word("banana", &words, false));
    assert_null(nearest_word("run", &(Strings){0}, false));
}

TEST(compares_words_of_any_length)
{
    AUTO_FREE char *word = format("%05000d", 1);
    AUTO_STRINGS Strings words = strings_split("run", " ");
    assert_null(nearest_word(word, &words, true));
    strings_add(&words, word);
    assert_text(nearest_word(word, &words, true), word);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_and_blanks),
        cmocka_unit_test(utf8_has_one_whole_form_for_each_character),
        cmocka_unit_test(invalid_bytes_are_escaped),
        cmocka_unit_test(nothing_steers_a_terminal),
        cmocka_unit_test(only_the_named_controls_are_kept),
        cmocka_unit_test(quotes_for_a_shell),
        cmocka_unit_test(hex_goes_both_ways),
        cmocka_unit_test(finds_the_word_meant),
        cmocka_unit_test(compares_words_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
