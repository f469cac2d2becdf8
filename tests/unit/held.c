#include "workspace/held.h"

#include "support.h"

// Each list is separated by spaces. `added` are the paths that the run would add.
static void assert_held(const Scratch *workspace, const char *added, const char *held,
                        const char *free_to_go)
{
    AUTO_STRINGS Strings added_paths = strings_split(added, " ");
    Changes changes = {0};
    EACH (path, &added_paths)
        *APPEND(&changes) = (Change){.path = copy_text(*path), .after.type = ENTRY_FILE};
    changes_sort(&changes);
    HoldRules rules;
    hold_rules_load(&rules, &changes, workspace->path, workspace->fd);
    AUTO_STRINGS Strings held_paths = strings_split(held, " ");
    AUTO_STRINGS Strings free_paths = strings_split(free_to_go, " ");
    EACH (path, &held_paths)
        check(held_path(&rules, *path), "%s is not held", *path);
    EACH (path, &free_paths)
        check(!held_path(&rules, *path), "%s is held", *path);
    hold_rules_free(&rules);
    changes_free(&changes);
}

TEST(links_that_stay_inside)
{
    static const char *const links[][2] = {
        {"link", "file"},           {"link", "."},        {"link", "..."},         {"a/link", ".."},
        {"a/b/link", "./..//../c"}, {"link", "/project"}, {"link", "/project/a/b"}};
    EACH_OF (link, links)
        check(!link_leads_out("/project", (*link)[0], (*link)[1]), "%s -> %s", (*link)[0],
              (*link)[1]);
}

TEST(links_that_lead_out)
{
    static const char *const links[][2] = {
        {"link", ".."},           {"link", "./../x"},
        {"a/link", "../.."},      {"link", "/"},
        {"link", "/project-2/x"}, {"a/b/link", "/project/../x"},
        {"link", "../project/x"}, {"a/b/link", "c/../d"}, // c may itself be a link
    };
    EACH_OF (link, links)
        check(link_leads_out("/project", (*link)[0], (*link)[1]), "%s -> %s", (*link)[0],
              (*link)[1]);
}

TEST(names_count_at_any_depth_and_in_any_case)
{
    assert_held(*state, "",
                ".envrc a/b/.envrc .ENVRC .envrc.local .bashrc .vscode/tasks.json x.code-workspace "
                "docs/AGENTS.md .mcp.json .husky/pre-commit .gitmodules lefthook.yml .hg/hgrc",
                "README.md src/main.c envrc my.envrc .envrcx .gitignore config hooks/use.js");
}

TEST(only_the_files_that_steer_git)
{
    assert_held(*state, "",
                ".git/config .git/hooks .git/hooks/pre-commit .GIT/Hooks/x a/.git/config "
                ".git/modules/m/config .git/modules/m/hooks/x .git/info/attributes "
                ".git/objects/info/alternates .git/worktrees/w/commondir .git/remotes/origin",
                ".git/HEAD .git/index .git/objects/ab/cd .git/hooks/pre-commit.sample "
                ".git/refs/heads/config .git/logs/refs/heads/hooks/x .github/config");
}

TEST(a_repository_under_another_name)
{
    put_file(*state, "bare/HEAD", "");
    assert_held(*state, "", "", "bare/config");
    assert_held(*state, "bare/objects", "bare/config bare/hooks/x", "bare/notes config");
    assert_held(*state, "new/HEAD new/commondir", "new/config", "bare/config");
}

TEST(paths_that_the_repository_names)
{
    const Scratch *workspace = *state;
    put_file(workspace, ".git/config",
             "[core]\n\thooksPath = tools/run\n\tfsmonitor = ./watch\n"
             "[include]\n\tpath = ../team.ini\n[includeIf \"onbranch:x\"]\n\tpath = ../x.ini\n");
    put_file(workspace, ".git/hooks/pre-push.sample", "");
    put_file(workspace, "scripts/check", "");
    assert_int_equal(symlinkat("../../scripts/check", workspace->fd, ".git/hooks/pre-commit"), 0);
    assert_held(workspace, "", "tools/run/pre-commit watch team.ini x.ini scripts/check",
                "tools/running tools/other scripts/other");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_that_stay_inside),
        cmocka_unit_test(links_that_lead_out),
        scratch_test(names_count_at_any_depth_and_in_any_case),
        scratch_test(only_the_files_that_steer_git),
        scratch_test(a_repository_under_another_name),
        scratch_test(paths_that_the_repository_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
