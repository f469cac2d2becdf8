#include "base/buffer.h"

#include "support.h"

TEST(empty_reads_as_empty_text)
{
    AUTO_BUFFER Buffer buffer = buffer_with_maximum(0);
    assert_text(buffer_text(&buffer), "");
    buffer_drop_front(&buffer, 0);
    assert_owned(buffer_take(&buffer), "");
    assert_true(buffer_add(&buffer, NULL, 0));
    assert_false(buffer_add_text(&buffer, "x"));
}

TEST(holds_exactly_its_maximum)
{
    AUTO_BUFFER Buffer buffer = buffer_with_maximum(1000);
    for (size_t length = 1; length <= 1000; length++) {
        assert_true(length % 2 ? buffer_add(&buffer, "x", 1) : buffer_format(&buffer, "%d", 7));
        assert_int_equal(strlen(buffer_text(&buffer)), length);
    }
    assert_false(buffer.overflowed);
    assert_false(buffer_add(&buffer, "x", 1));
    assert_int_equal(buffer.length, 1000);
}

TEST(overflow_adds_nothing_and_sticks)
{
    AUTO_BUFFER Buffer buffer = buffer_with_maximum(5);
    assert_true(buffer_add_text(&buffer, "abc"));
    assert_false(buffer_format(&buffer, "%d", 123));
    assert_false(buffer_add_text(&buffer, "d"));
    assert_true(buffer.overflowed);
    assert_text(buffer_text(&buffer), "abc");
}

TEST(a_huge_length_does_not_wrap)
{
    AUTO_BUFFER Buffer buffer = buffer_of_text("abc");
    assert_false(buffer_add(&buffer, "x", SIZE_MAX - 1));
    assert_text(buffer_text(&buffer), "abc");
}

TEST(dropping_keeps_nuls_and_makes_room)
{
    AUTO_BUFFER Buffer buffer = buffer_with_maximum(5);
    assert_true(buffer_add(&buffer, "abc\0d", 5));
    buffer_drop_front(&buffer, 2);
    assert_true(buffer_add_text(&buffer, "ef"));
    assert_memory_equal(buffer.data, "c\0def", 6);
    buffer_drop_front(&buffer, 5);
    assert_text(buffer_text(&buffer), "");
}

TEST(taking_empties_it_and_keeps_the_maximum)
{
    AUTO_BUFFER Buffer buffer = buffer_with_maximum(3);
    buffer_add_text(&buffer, "ab");
    buffer_add_text(&buffer, "cd");
    assert_owned(buffer_take(&buffer), "ab");
    assert_true(buffer_add_text(&buffer, "xyz"));
    assert_false(buffer_add_text(&buffer, "!"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_reads_as_empty_text),
        cmocka_unit_test(holds_exactly_its_maximum),
        cmocka_unit_test(overflow_adds_nothing_and_sticks),
        cmocka_unit_test(a_huge_length_does_not_wrap),
        cmocka_unit_test(dropping_keeps_nuls_and_makes_room),
        cmocka_unit_test(taking_empties_it_and_keeps_the_maximum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
