#include "base/files.h"

#include <sys/mman.h>

#include "support.h"

static Buffer contents_of(int fd)
{
    Buffer contents = buffer_with_maximum(64 * MIB);
    assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
    assert_true(read_all(fd, &contents));
    return contents;
}

static void assert_copies(int from, int to)
{
    assert_true(lseek(from, 0, SEEK_END) >= 0); // the copy starts from 0 all the same
    assert_true(copy_contents(from, to));
    AUTO_BUFFER Buffer original = contents_of(from);
    AUTO_BUFFER Buffer copy = contents_of(to);
    assert_int_equal(copy.length, original.length);
    assert_true(memcmp(buffer_text(&copy), buffer_text(&original), copy.length) == 0);
}

static size_t space_used(int fd)
{
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    return (size_t)status.st_blocks * 512;
}

// Holes lie before, between and after the data.
static void assert_keeps_holes(int from, int to)
{
    assert_int_equal(pwrite(from, "first", 5, 4 * MIB - 2), 5);
    assert_int_equal(pwrite(from, "second", 6, 16 * MIB + 1), 6);
    assert_int_equal(ftruncate(from, 24 * MIB + 3), 0);
    assert_copies(from, to);
    if (lseek(from, 0, SEEK_DATA) == 0)
        skip_because("the file system of TMPDIR reports no holes");
    // A file system in memory may hand out huge pages.
    assert_in_range(space_used(to), 0, 8 * MIB);
}

TEST(copies_empty_hollow_and_dense_files)
{
    AUTO_CLOSE int from = open_new(*state, "from");
    AUTO_CLOSE int to = open_new(*state, "to");
    assert_copies(from, to);
    assert_int_equal(ftruncate(from, MIB), 0);
    assert_copies(from, to);
    AUTO_BUFFER Buffer text = buffer_with_maximum(4 * MIB);
    for (int line = 0; line < 200000; line++)
        buffer_format(&text, "%d\n", line);
    assert_int_equal(pwrite(from, text.data, text.length, 0), text.length);
    assert_copies(from, to);
}

TEST(keeps_holes)
{
    AUTO_CLOSE int from = open_new(*state, "from");
    AUTO_CLOSE int to = open_new(*state, "to");
    assert_keeps_holes(from, to);
}

TEST(keeps_holes_across_file_systems)
{
    AUTO_CLOSE int from = memfd_create("from", MFD_CLOEXEC);
    AUTO_CLOSE int to = open_new(*state, "to");
    assert_keeps_holes(from, to);
}

TEST(reports_a_copy_that_fails)
{
    const Scratch *scratch = *state;
    put_file(scratch, "from", "text");
    put_file(scratch, "to", "");
    AUTO_CLOSE int from = openat(scratch->fd, "from", OPEN_TO_READ);
    AUTO_CLOSE int read_only = openat(scratch->fd, "to", OPEN_TO_READ);
    assert_false(copy_contents(from, read_only));
    assert_int_equal(errno, EBADF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(copies_empty_hollow_and_dense_files),
        scratch_test(keeps_holes),
        scratch_test(keeps_holes_across_file_systems),
        scratch_test(reports_a_copy_that_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
