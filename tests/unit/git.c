#include "workspace/git.h"

#include "support.h"

static char *values_of(const char *text, const char *section, const char *key)
{
    AUTO_STRINGS Strings values = {0};
    git_config_values(text, section, key, &values);
    return strings_join(&values, "|");
}

TEST(reads_config_values)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"[core]\n\thooksPath = a b \n", "a b"},
        {"[CORE]\r\nHOOKSPATH=a\r\n", "a"},
        {"\xef\xbb\xbf[core] hooksPath = a", "a"},
        {"[core]\nhooksPath = a # note\nhooksPath = b;note", "a|b"},
        {"[core]\nhooksPath = \" a#;\"b=c\n", " a#;b=c"},
        {"[core]\nhooksPath = a\\\"b\\\\c\n", "a\"b\\c"},
        {"[core]\nhooksPath = a\n[user]\nhooksPath = b\n[core]\nhooksPath = c", "a|c"},
        {"[core]\n# hooksPath = a\n; hooksPath = b\nhooksPaths = c\n", ""},
        {"hooksPath = a\n[cores]\nhooksPath = b\n[cor]\nhooksPath = c\n[", ""},
    };
    EACH_OF (one, cases)
        assert_owned(values_of((*one)[0], "core", "hooksPath"), (*one)[1]);
    assert_owned(values_of("[includeIf \"gitdir:~/a=b/\"]\npath = x", "includeIf", "path"), "x");
}

TEST(knows_its_own_paths)
{
    assert_true(git_is_internal(".git"));
    assert_true(git_is_internal("a/.GIT/b"));
    assert_true(git_is_internal(".github/.git/b"));
    assert_false(git_is_internal(".gitignore"));
    assert_false(git_is_internal("a.git/b"));
    assert_true(git_is_index(".git/modules/m/index"));
    assert_false(git_is_index(".git/index.lock"));
    assert_false(git_is_index("src/index"));
}

enum {
    LARGEST = 512,
    CHECKSUM = 20
};

typedef struct {
    Buffer bytes;
    bool cached[LARGEST]; // whether a refresh may rewrite this byte
} Index;

static void add_filler(Index *index, size_t length, char byte, bool cached)
{
    for (size_t i = 0; i < length; i++) {
        index->cached[index->bytes.length] = cached;
        buffer_add(&index->bytes, &byte, 1);
    }
}

// As gitformat-index(5) lays it out.
static void add_entry(Index *index, const char *path, bool extended)
{
    size_t start = index->bytes.length;
    add_filler(index, 24, 1, true);               // times, device and inode
    buffer_add(&index->bytes, "\0\0\x81\xa4", 4); // mode
    add_filler(index, 12, 2, true);               // owner, group and size
    add_filler(index, 20, 3, false);              // the blob's name
    char flags[4] = {extended ? 0x40 : 0, (char)strlen(path), 0x20};
    buffer_add(&index->bytes, flags, extended ? 4 : 2);
    buffer_add_text(&index->bytes, path);
    add_filler(index, 8 - (index->bytes.length - start) % 8, 0, false);
}

static Index make_index(char version)
{
    Index index = {buffer_of("DIRC\0\0\0", 7)};
    buffer_add(&index.bytes, &version, 1);
    buffer_add(&index.bytes, "\0\0\0\3", 4);
    add_entry(&index, "a", false);  // the least padding
    add_entry(&index, "bc", false); // the most
    add_entry(&index, "d/e/file", version == 3);
    buffer_add(&index.bytes, "TREE\0\0\0\4data", 12);
    add_filler(&index, CHECKSUM, 4, true);
    return index;
}

TEST(only_cached_bytes_may_differ)
{
    for (char version = 2; version <= 3; version++) {
        Index index = make_index(version);
        AUTO_BUFFER Buffer trusted = index.bytes;
        assert_true(git_index_only_refreshed(&trusted, &trusted));
        for (size_t bit = 0; bit < trusted.length * 8; bit++) {
            AUTO_BUFFER Buffer other = buffer_of(trusted.data, trusted.length);
            other.data[bit / 8] = (char)(other.data[bit / 8] ^ 1 << bit % 8);
            check(git_index_only_refreshed(&trusted, &other) == index.cached[bit / 8],
                  "version %d, byte %zu", version, bit / 8);
        }
    }
}

TEST(other_formats_count_as_changed)
{
    AUTO_BUFFER Buffer later = make_index(4).bytes;
    assert_false(git_index_only_refreshed(&later, &later));
    AUTO_BUFFER Buffer foreign = make_index(2).bytes;
    foreign.data[0] = 'X';
    assert_false(git_index_only_refreshed(&foreign, &foreign));
    assert_false(git_index_only_refreshed(&(Buffer){0}, &(Buffer){0}));
}

// With no spare room, so that AddressSanitizer sees the first byte read too far.
static Buffer exact_copy(const Buffer *source, size_t length)
{
    return (Buffer){memcpy(allocate(length + 1), source->data, length), length, length + 1, length};
}

TEST(a_truncated_index_counts_as_changed)
{
    AUTO_BUFFER Buffer whole = make_index(3).bytes;
    for (size_t length = 0; length < whole.length; length++) {
        AUTO_BUFFER Buffer cut = exact_copy(&whole, length);
        assert_false(git_index_only_refreshed(&whole, &cut));
        assert_false(git_index_only_refreshed(&cut, &whole));
        bool lost_entries = length < whole.length - 12; // more than the extension
        check(!git_index_only_refreshed(&cut, &cut) || !lost_entries, "cut at %zu", length);
    }
}

TEST(a_garbled_index_is_read_within_bounds)
{
    AUTO_BUFFER Buffer whole = make_index(3).bytes;
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        AUTO_BUFFER Buffer garbled = exact_copy(&whole, whole.length);
        size_t start = 8 + random_below(&seed, whole.length - 8);
        size_t length = 1 + random_below(&seed, round % 2 ? 1 : whole.length - start);
        memset(garbled.data + start, (int)random_below(&seed, 256), length);
        AUTO_BUFFER Buffer other = exact_copy(&garbled, garbled.length);
        // However it is parsed, the last byte before the checksum is no cached one.
        other.data[other.length - CHECKSUM - 1] ^= 1;
        check(!git_index_only_refreshed(&garbled, &other), "round %d", round);
    }
}

TEST(compares_files)
{
    AUTO_BUFFER Buffer bytes = make_index(2).bytes;
    AUTO_CLOSE int trusted = open_new(*state, "trusted");
    AUTO_CLOSE int other = open_new(*state, "other");
    assert_int_equal(pwrite(trusted, bytes.data, bytes.length, 0), bytes.length);
    assert_int_equal(pwrite(other, bytes.data, bytes.length, 0), bytes.length);
    assert_true(git_index_files_match(trusted, other));
    assert_int_equal(pwrite(other, "x", 1, (off_t)bytes.length), 1);
    assert_true(lseek(trusted, 0, SEEK_SET) == 0 && lseek(other, 0, SEEK_SET) == 0);
    assert_false(git_index_files_match(trusted, other));
}

TEST(values_read_as_git_reads_them)
{
    AUTO_STRINGS Strings values = {0};
    git_config_values(
        "[core]\nk = to\\\nols\nk = a\\tb\n[core \"[ab]\"] k = x\n[user][core]\nk = y", "core", "k",
        &values);
    AUTO_FREE char *joined = strings_join(&values, "|");
    assert_string_equal(joined, "tools|a\tb|x|y");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_read_as_git_reads_them),
        cmocka_unit_test(reads_config_values),
        cmocka_unit_test(knows_its_own_paths),
        cmocka_unit_test(only_cached_bytes_may_differ),
        cmocka_unit_test(other_formats_count_as_changed),
        cmocka_unit_test(a_truncated_index_counts_as_changed),
        cmocka_unit_test(a_garbled_index_is_read_within_bounds),
        scratch_test(compares_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
