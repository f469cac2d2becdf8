// Each test makes up a host's settings in a scratch folder.
#include "jail/host.h"

#include "base/places.h"
#include "support.h"

#define APPARMOR "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
#define USERNS_CLONE "proc/sys/kernel/unprivileged_userns_clone"

static void assert_remedy(const Scratch *root, const char *for_user, const char *for_root)
{
    AUTO_FREE char *users = namespace_remedy(root->path, false);
    AUTO_FREE char *roots = namespace_remedy(root->path, true);
    assert_contains(users, for_user);
    assert_contains(roots, for_root);
}

TEST(no_known_cause)
{
    assert_remedy(*state, "unshare --user", "Root needs CAP_SYS_ADMIN");
    put_file(*state, APPARMOR, "0\n");
    put_file(*state, USERNS_CLONE, "1\n");
    put_file(*state, "proc/sys/user/max_user_namespaces", "15000\n");
    put_file(*state, "proc/self/status", "Name:\tcloche\nSeccomp:\t0\nSeccomp_filters:\t0\n");
    assert_remedy(*state, "unshare --user", "Root needs CAP_SYS_ADMIN");
}

TEST(ubuntu_24_04)
{
    put_file(*state, APPARMOR, "1\n");
    put_file(*state, USERNS_CLONE, "1\n");
    assert_remedy(*state, "apparmor_parser -r", "Root needs");
    assert_remedy(*state, "/unit_host\" flags=(unconfined) { userns, }", "Root needs");
}

static void assert_remedy_of(const Scratch *root, const char *program, const char *expected)
{
    AUTO_FREE char *path = format("%s/%s", root->path, program);
    act_as_program(path);
    assert_remedy(root, expected, "Root needs");
    act_as_program(NULL);
}

TEST(the_shipped_profile_is_named_where_it_fits)
{
    const Scratch *root = *state;
    AUTO_FREE char *text =
        format("\"%s/bin/cloche\" \"%s/libexec/cloche/cloche-lab\" \"%s/build/cloche\"", root->path,
               root->path, root->path);
    put_file(root, APPARMOR, "1\n");
    put_file(root, "share/cloche/apparmor/cloche", text);
    put_file(root, "build/packaging/apparmor/cloche-in-place", text);
    assert_remedy_of(root, "bin/cloche", "/share/cloche/apparmor/cloche /etc/apparmor.d/");
    assert_remedy_of(root, "libexec/cloche/cloche-lab", "/share/cloche/apparmor/cloche /etc/");
    assert_remedy_of(root, "build/cloche", "-r /etc/apparmor.d/cloche-in-place");
    assert_remedy_of(root, "moved/cloche", "/moved/cloche\" flags=(unconfined) { userns, }");
}

TEST(debian_sysctl)
{
    put_file(*state, USERNS_CLONE, "0\n");
    assert_remedy(*state, "sysctl kernel.unprivileged_userns_clone=1", "Root needs");
}

TEST(containers)
{
    const Scratch *root = *state;
    // A container sees its host's AppArmor setting, but a profile inside would not help.
    put_file(root, APPARMOR, "1\n");
    static const char *const signs[] = {".dockerenv", "run/.containerenv", "proc/self/status"};
    EACH_OF (sign, signs) {
        put_file(root, *sign, "Name:\tcloche\nSeccomp:\t2\n");
        assert_remedy(root, "--security-opt seccomp=unconfined", "--cap-add SYS_ADMIN");
        AUTO_FREE char *users = namespace_remedy(root->path, false);
        assert_null(strstr(users, "--cap-add"));
        assert_int_equal(unlinkat(root->fd, *sign, 0), 0);
    }
}

TEST(a_zero_limit_comes_first)
{
    put_file(*state, ".dockerenv", "");
    static const char *const kinds[] = {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"};
    EACH_OF (kind, kinds) {
        AUTO_FREE char *path = format("proc/sys/user/max_%s_namespaces", *kind);
        AUTO_FREE char *command = format("sysctl user.max_%s_namespaces=", *kind);
        put_file(*state, path, "0\n");
        assert_remedy(*state, command, command);
        put_file(*state, path, "100\n");
    }
}

TEST(landlock_missing_or_old)
{
    AUTO_FREE char *missing = landlock_remedy(0);
    AUTO_FREE char *old = landlock_remedy(1);
    assert_contains(missing, "lsm=");
    assert_contains(old, "5.19");
    assert_contains(old, "--accept-weaker landlock");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(no_known_cause),
        scratch_test(ubuntu_24_04),
        scratch_test(the_shipped_profile_is_named_where_it_fits),
        scratch_test(debian_sysctl),
        scratch_test(containers),
        scratch_test(a_zero_limit_comes_first),
        cmocka_unit_test(landlock_missing_or_old),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
