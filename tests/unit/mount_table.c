#include "jail/mount_table.h"

#include "support.h"

#define AUTO_TABLE __attribute__((cleanup(mount_table_free)))

static const char sample[] =
    "20 1 8:1 / / rw - ext4 /dev/sda1 rw,errors=remount-ro\n"
    "21 20 0:5 / /proc rw,nosuid shared:2 master:1 unbindable - proc proc rw\n"
    "22 20 8:1 /a\\040b /mnt/x\\011y\\012z\\134040 rw shared:3 - fuse.sshfs a\\040b "
    "rw,dir=a\\054b\n"
    "23 20 0:6 / /data/inner rw - ext4 /dev/sdb ro\n"
    "24 23 0:7 / /data/inner rw - tmpfs  rw,size=4k\n"
    "25 20 8:1 - /odd\\9\\04 rw - ext4 - rw";

static void assert_entry(const MountEntry *entry, const char *expected)
{
    check(entry, "no entry for %s", expected);
    assert_owned(format("%s|%s|%s|%s", entry->root, entry->point, entry->type, entry->options),
                 expected);
}

TEST(reads_escapes_and_optional_fields)
{
    AUTO_TABLE MountTable table = mount_table_parse(copy_text(sample));
    assert_int_equal(table.count, 6);
    assert_entry(&table.items[0], "/|/|ext4|rw,errors=remount-ro");
    assert_entry(&table.items[1], "/|/proc|proc|rw");
    // An escaped backslash starts no second escape.
    assert_entry(&table.items[2], "/a b|/mnt/x\ty\nz\\040|fuse.sshfs|rw,dir=a,b");
    assert_entry(&table.items[4], "/|/data/inner|tmpfs|rw,size=4k"); // its source is empty
    assert_entry(&table.items[5], "-|/odd\\9\\04|ext4|rw");
}

TEST(answers_questions_about_paths)
{
    AUTO_TABLE MountTable table = mount_table_parse(copy_text(sample));
    assert_ptr_equal(mount_at(&table, "/data/inner"), &table.items[4]);
    assert_null(mount_at(&table, "/data"));
    assert_true(has_mounts_beneath(&table, "/"));
    assert_true(has_mounts_beneath(&table, "/data"));
    assert_false(has_mounts_beneath(&table, "/data/inner"));
    assert_false(has_mounts_beneath(&table, "/dat"));
    assert_true(mount_is_kernel_view(mount_at(&table, "/proc")));
    assert_false(mount_is_kernel_view(mount_at(&table, "/data/inner")));
}

TEST(a_table_cut_anywhere_has_no_null_field)
{
    size_t lines = 0;
    for (size_t length = 0; length < sizeof sample; length++) {
        lines += length == 1 || (length > 1 && sample[length - 2] == '\n');
        AUTO_TABLE MountTable table = mount_table_parse(format("%.*s", (int)length, sample));
        assert_int_equal(table.count, lines);
        EACH (entry, &table)
            check(entry->root && entry->point && entry->type && entry->options, "cut at %zu",
                  length);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_escapes_and_optional_fields),
        cmocka_unit_test(answers_questions_about_paths),
        cmocka_unit_test(a_table_cut_anywhere_has_no_null_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
