// What the unit tests share: checks that name their input, seeded random numbers, scratch folders.
#pragma once

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"

#undef fail // cmocka has its own
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define EACH_OF(item, array)                                                                       \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + COUNT(array); item++)

// For tables and loops, where a line number does not tell which input failed. The abort is never
// reached: it tells the analyser that a failed test ends here.
#define check(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\nnot true: %s\n", #condition);                                           \
            fail();                                                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

// test_unit.py passes the reason on.
#define skip_because(...)                                                                          \
    do {                                                                                           \
        print_message("skipped: " __VA_ARGS__);                                                    \
        print_message("\n");                                                                       \
        skip();                                                                                    \
    } while (0)

static inline bool same_text(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

static inline const char *shown(const char *text)
{
    return text ? text : "(null)";
}

// Either may be NULL.
#define assert_text(actual, expected)                                                              \
    do {                                                                                           \
        const char *got = (actual);                                                                \
        check(same_text(got, expected), "got '%s', expected '%s'", shown(got), shown(expected));   \
    } while (0)

// The same, and frees `actual`.
#define assert_owned(actual, expected)                                                             \
    do {                                                                                           \
        AUTO_FREE char *owned = (actual);                                                          \
        assert_text(owned, expected);                                                              \
    } while (0)

#define assert_contains(text, part) check(strstr(text, part), "no '%s' in '%s'", part, text)

static inline Buffer buffer_of(const void *bytes, size_t length)
{
    Buffer buffer = buffer_with_maximum(64 * MIB);
    buffer_add(&buffer, bytes, length);
    return buffer;
}

static inline Buffer buffer_of_text(const char *text)
{
    return buffer_of(text, strlen(text));
}

// SplitMix64, so that a seed gives the same inputs with every libc.
static inline size_t random_below(uint64_t *seed, size_t limit)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return limit ? (bits ^ bits >> 31) % limit : 0;
}

typedef struct {
    char *path;
    int fd;
} Scratch;

static inline int scratch_open(void **state)
{
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *pattern = path_join(parent ? parent : "/tmp", "cloche-unit-XXXXXX");
    char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!path)
        return -1;
    Scratch *scratch = allocate(sizeof *scratch);
    *scratch = (Scratch){path, open(path, OPEN_FOLDER)};
    *state = scratch;
    return scratch->fd < 0 ? -1 : 0;
}

static inline int scratch_close(void **state)
{
    Scratch *scratch = *state;
    AUTO_CLOSE int parent = openat(scratch->fd, "..", OPEN_FOLDER);
    bool removed = tree_remove(parent, path_name(scratch->path));
    close(scratch->fd);
    free(scratch->path);
    free(scratch);
    return removed ? 0 : -1;
}

// A test whose *state is a fresh Scratch.
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_open, scratch_close)

// Writes a file, and makes the folders above it.
static inline void put_file(const Scratch *scratch, const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *folder = format("%.*s", (int)(slash - path), path);
        assert_true(mkdirat(scratch->fd, folder, 0700) == 0 || errno == EEXIST);
    }
    assert_true(replace_file(scratch->fd, path, text, strlen(text)));
}

static inline int open_new(const Scratch *scratch, const char *name)
{
    int fd = openat(scratch->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    check(fd >= 0, "cannot create %s: %s", name, strerror(errno));
    return fd;
}
