// The expected values come from sha256sum and git hash-object.
#include "record/digest.h"

#include "support.h"

#define OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

static void assert_digest(Digest digest, const char *expected)
{
    assert_text(digest.hex, expected);
}

static void assert_file(int fd, const char *expected)
{
    Digest digest;
    assert_true(sha256_file(fd, &digest));
    assert_digest(digest, expected);
}

TEST(hashes_bytes)
{
    Digest nothing = sha256_bytes("", 0);
    Digest abc = sha256_bytes("abc", 3);
    assert_digest(nothing, OF_NOTHING);
    assert_digest(abc, OF_ABC);
    assert_true(digest_equal(&abc, &(Digest){OF_ABC}));
    assert_false(digest_equal(&abc, &nothing));
}

// A large file moves hashing from libsodium to OpenSSL, so small ones come both before and after.
TEST(hashes_files_from_their_start)
{
    AUTO_CLOSE int empty = open_new(*state, "empty");
    AUTO_CLOSE int small = open_new(*state, "small");
    AUTO_CLOSE int large = open_new(*state, "large");
    assert_file(empty, OF_NOTHING);
    assert_true(write_all(small, "abc", 3));
    assert_file(small, OF_ABC);
    AUTO_BUFFER Buffer lines = buffer_with_maximum(8 * MIB);
    for (int line = 1; line <= 700000; line++) // as from seq 700000
        buffer_format(&lines, "%d\n", line);
    assert_true(write_all(large, lines.data, lines.length));
    assert_file(large, "52ecaed6c269043703c6bfff09b6848da63a3bcbf5d168d980bb85990f480fa7");
    assert_file(empty, OF_NOTHING);
    assert_file(small, OF_ABC);
}

TEST(an_unreadable_file_has_no_digest)
{
    const Scratch *scratch = *state;
    Digest digest;
    assert_false(sha256_file(scratch->fd, &digest));
    assert_int_equal(errno, EISDIR);
    assert_false(sha256_file(-1, &digest));
    assert_int_equal(errno, EBADF);
}

static void assert_blob(Buffer contents, const char *expected)
{
    Digest id;
    Error error;
    check(git_blob_id(&contents, &id, &error), "%s", error.text);
    assert_digest(id, expected);
    buffer_free(&contents);
}

TEST(names_blobs_as_git_does)
{
    assert_blob(buffer_with_maximum(0), "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
    assert_blob(buffer_of_text("hello world\n"), "3b18e512dba79e4c8300dd08aeb37f8e728b8dad");
    assert_blob(buffer_of("a\0b", 3), "20b5be91886d0b6f26dc98a225c0dac05fe2c86e");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_bytes),
        scratch_test(hashes_files_from_their_start),
        scratch_test(an_unreadable_file_has_no_digest),
        cmocka_unit_test(names_blobs_as_git_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
