#include "base/path.h"

#include "support.h"

TEST(joins)
{
    assert_owned(path_join("a", "b"), "a/b");
    assert_owned(path_join("/", "b"), "/b");
    assert_owned(path_join("", "b"), "b");
    assert_owned(path_join("a", ""), "a");
    assert_owned(path_join("", ""), "");
}

TEST(makes_absolute)
{
    assert_owned(path_absolute("/a/b", "c"), "/a/b/c");
    assert_owned(path_absolute("/a/b", ""), "/a/b");
    assert_owned(path_absolute("/a/b", "/c"), "/c");
    assert_owned(path_absolute("/a/b", ".//c/./../d/"), "/a/b/d");
    assert_owned(path_absolute("/a/b", "../../../../c"), "/c");
    assert_owned(path_absolute("/a", ".."), "/");
    assert_owned(path_absolute("/", "//"), "/");
    assert_owned(path_absolute("/", ".../..a"), "/.../..a");
}

TEST(below_goes_by_whole_names)
{
    assert_text(path_below("/a", "/a/b/c"), "b/c");
    assert_text(path_below("/a", "/a"), "");
    assert_text(path_below("/", "/a"), "a");
    assert_text(path_below("/", "/"), "");
    assert_text(path_below("", "a/b"), "a/b");
    assert_null(path_below("/a", "/ab"));
    assert_null(path_below("/a/b", "/a"));
    assert_true(path_strictly_below("/a", "/a/b"));
    assert_false(path_strictly_below("/a", "/a"));
    assert_false(path_strictly_below("/a", "/ab"));
}

TEST(splits_name_from_parent)
{
    assert_text(path_name("/a/b"), "b");
    assert_text(path_name("b"), "b");
    assert_text(path_name("/"), "");
    assert_owned(path_parent("/a/b"), "/a");
    assert_owned(path_parent("/a"), "/");
    assert_owned(path_parent("/"), "/");
    assert_owned(path_parent("a"), "");
}

TEST(knows_plain_paths)
{
    static const char *const plain[] = {"a", "a/b", ".a", "a.", "...", "..a/b..", " "};
    static const char *const others[] = {"",   "/",   "/a",   "a/",     "a//b", ".",
                                         "..", "./a", "a/..", "a/../b", "a/./b"};
    EACH_OF (path, plain)
        check(path_is_plain(*path), "'%s'", *path);
    EACH_OF (path, others)
        check(!path_is_plain(*path), "'%s'", *path);
}

TEST(orders_a_folder_directly_before_its_contents)
{
    // strcmp would put the names with bytes below '/' between "a" and "a/b".
    static const char *const sorted[] = {"",    "a",   "a/b", "a/b/c", "a/b.c", "a\x01",
                                         "a b", "a.b", "a0",  "a\xff", "b"};
    EACH_OF (left, sorted) {
        EACH_OF (right, sorted) {
            int order = path_compare(*left, *right);
            check((order < 0) == (left < right) && (order > 0) == (left > right), "'%s', '%s'",
                  *left, *right);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins),
        cmocka_unit_test(makes_absolute),
        cmocka_unit_test(below_goes_by_whole_names),
        cmocka_unit_test(splits_name_from_parent),
        cmocka_unit_test(knows_plain_paths),
        cmocka_unit_test(orders_a_folder_directly_before_its_contents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
