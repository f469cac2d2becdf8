#include "base/tree.h"

#include <linux/capability.h>
#include <sys/syscall.h>

#include "support.h"

typedef struct {
    Strings paths;
    const char *special; // the path that gets `step`
    TreeStep step;
} Visits;

static TreeStep visit(const TreeEntry *entry, void *context)
{
    Visits *visits = context;
    struct stat status;
    assert_int_equal(fstatat(entry->parent, entry->name, &status, AT_SYMLINK_NOFOLLOW), 0);
    assert_int_equal(status.st_ino, entry->status.st_ino);
    strings_add(&visits->paths, entry->path);
    return same_text(entry->path, visits->special) ? visits->step : TREE_ENTER;
}

static void assert_walk(int root, Visits visits, TreeResult result, const char *expected)
{
    assert_int_equal(tree_walk(root, visit, &visits), result);
    assert_owned(strings_join(&visits.paths, " "), expected);
    strings_free(&visits.paths);
}

static size_t count_visits(int root, TreeResult result)
{
    Visits visits = {0};
    assert_int_equal(tree_walk(root, visit, &visits), result);
    size_t count = visits.paths.count;
    strings_free(&visits.paths);
    return count;
}

static void make_chain(int root, const char *name, int depth, mode_t mode)
{
    AUTO_CLOSE int folder = openat(root, ".", OPEN_FOLDER);
    for (int level = 0; level < depth; level++) {
        int child = make_folder(folder, name, 0700);
        assert_true(child >= 0);
        assert_true(level == 0 || fchmod(folder, mode) == 0);
        close(folder);
        folder = child;
    }
}

// Modes do not bind root until it gives up its capabilities.
static void obey_modes(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
}

TEST(walks_in_order_and_follows_no_link)
{
    const Scratch *scratch = *state;
    assert_walk(scratch->fd, (Visits){0}, TREE_WHOLE, "");
    put_file(scratch, "a.b", "");
    put_file(scratch, "a/z", "");
    put_file(scratch, "a/b/c", "");
    assert_int_equal(symlinkat("a", scratch->fd, "link"), 0);
    assert_walk(scratch->fd, (Visits){0}, TREE_WHOLE, "a a/b a/b/c a/z a.b link");
    assert_walk(scratch->fd, (Visits){.special = "a/b", .step = TREE_SKIP}, TREE_WHOLE,
                "a a/b a/z a.b link");
    assert_walk(scratch->fd, (Visits){.special = "a/b/c", .step = TREE_STOP}, TREE_STOPPED,
                "a a/b a/b/c");
}

TEST(a_walk_past_the_deepest_level_is_partial)
{
    const Scratch *scratch = *state;
    make_chain(scratch->fd, "d", TREE_DEEPEST, 0700);
    assert_int_equal(count_visits(scratch->fd, TREE_WHOLE), TREE_DEEPEST);
    make_chain(scratch->fd, "d", TREE_DEEPEST + 10, 0700);
    assert_int_equal(count_visits(scratch->fd, TREE_PARTIAL), TREE_DEEPEST + 1);
}

TEST(a_walk_past_the_longest_path_is_partial)
{
    const Scratch *scratch = *state;
    AUTO_FREE char *name = format("%099d", 0);
    make_chain(scratch->fd, name, 60, 0700);
    assert_int_equal(count_visits(scratch->fd, TREE_PARTIAL), TREE_LONGEST_PATH / 100 + 1);
}

TEST(a_walk_goes_on_after_a_closed_folder)
{
    const Scratch *scratch = *state;
    obey_modes();
    put_file(scratch, "closed/file", "");
    put_file(scratch, "open/file", "");
    static const mode_t modes[] = {0, 0100, 0400};
    EACH_OF (mode, modes) {
        assert_int_equal(fchmodat(scratch->fd, "closed", *mode, 0), 0);
        assert_walk(scratch->fd, (Visits){0}, TREE_PARTIAL, "closed open open/file");
    }
}

TEST(removes_any_depth_whatever_the_modes)
{
    const Scratch *scratch = *state;
    obey_modes();
    // The name that removal would give the first deep folder is taken.
    put_file(scratch, "d/.deep-0/file", "");
    make_chain(scratch->fd, "d", 2500, 0); // longer than PATH_MAX
    assert_true(tree_remove(scratch->fd, "d"));
    assert_walk(scratch->fd, (Visits){0}, TREE_WHOLE, "");
}

TEST(removes_links_and_not_their_targets)
{
    const Scratch *scratch = *state;
    put_file(scratch, "kept/file", "");
    put_file(scratch, "gone/file", "");
    put_file(scratch, "single", "");
    assert_int_equal(symlinkat("../kept", scratch->fd, "gone/link"), 0);
    assert_int_equal(symlinkat("kept", scratch->fd, "link"), 0);
    static const char *const names[] = {"gone", "link", "single", "missing"};
    EACH_OF (name, names)
        check(tree_remove(scratch->fd, *name), "%s", *name);
    assert_walk(scratch->fd, (Visits){0}, TREE_WHOLE, "kept kept/file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(walks_in_order_and_follows_no_link),
        scratch_test(a_walk_past_the_deepest_level_is_partial),
        scratch_test(a_walk_past_the_longest_path_is_partial),
        scratch_test(a_walk_goes_on_after_a_closed_folder),
        scratch_test(removes_any_depth_whatever_the_modes),
        scratch_test(removes_links_and_not_their_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
