#include "workspace/held.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/git.h"

typedef struct {
    const char *reason;
    const char *patterns; // for any part of a path, in any letter case
} NameRule;

static const NameRule name_rules[] = {
    {"a shell runs it on entering the folder",
     ".envrc .envrc.* .direnv .autoenv* .mise.toml .mise.*.toml mise.toml mise.*.toml .mise "
     ".rtx.toml"},
    {"a shell or login reads it", ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases "
                                  ".profile .zshrc .zshenv .zprofile .zlogin .ssh "
                                  ".xprofile .xinitrc .pam_environment .config .gdbinit .lldbinit"},
    {"an editor takes commands from it",
     ".vscode *.code-workspace .idea .run .zed .fleet .helix .devcontainer .devcontainer.json "
     ".exrc .vimrc .lvimrc "
     ".nvimrc .nvim.lua .lazy.lua .vim .emacs .emacs.d .dir-locals*.el *.sublime-project"},
    {"an agent takes commands or instructions from it",
     ".claude .claude.json CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.override.md .agents "
     "GEMINI.md .gemini .codex .cursor "
     ".cursorrules .windsurf .windsurfrules .clinerules .roo .continue .kiro .amazonq .opencode "
     "opencode.json* "
     ".aider.conf.yml .mcp.json copilot-instructions.md"},
    {"git runs it, or takes commands from it",
     ".gitconfig .gitmodules .githooks .husky .pre-commit-config.yaml lefthook*.y*ml .lefthook*"},
    {"another version-control system takes commands from it", ".hg .jj .sl"},
};

static const char git_reason[] = "git runs it, or takes commands from it";
static const char git_control_names[] =
    "config config.worktree commondir gitdir alternates http-alternates attributes git-rebase-todo";

static bool matches_any(const char *patterns, const char *name)
{
    char pattern[64];
    for (const char *at = patterns; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (*at == '*' || strncasecmp(at, name, 1) == 0) {
            *(char *)mempcpy(pattern, at, length) = '\0';
            if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
                return true;
        }
        at += length;
    }
    return false;
}

static bool will_exist(const HoldRules *rules, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    return changes_find(rules->changes, path) || stat_beneath(rules->workspace, path, &status);
}

// Git takes any folder with these for a repository, whatever its name.
static bool looks_like_repository(const HoldRules *rules, const char *folder)
{
    return will_exist(rules, folder, "HEAD") &&
           (will_exist(rules, folder, "objects") || will_exist(rules, folder, "commondir"));
}

// `parts` lie below a repository's folder. Branches may have any name, and hold no commands.
static bool steers_git(char *const *parts, size_t count)
{
    if (count && matches_any("refs logs", parts[0]))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i == count - 1;
        if (strcasecmp(parts[i], "hooks") == 0)
            return is_last || !ends_with(parts[count - 1], ".sample");
        if (is_last && matches_any(git_control_names, parts[i]))
            return true;
    }
    return count > 1 && matches_any("remotes branches", parts[0]);
}

static bool is_git_control(const HoldRules *rules, const Strings *parts)
{
    AUTO_FREE char *folder = copy_text("");
    for (size_t i = 0; i < parts->count; i++) {
        bool named_git = i > 0 && strcasecmp(parts->items[i - 1], ".git") == 0;
        if (steers_git(parts->items + i, parts->count - i) &&
            (named_git || looks_like_repository(rules, folder)))
            return true;
        replace_text(&folder, path_join(folder, parts->items[i]));
    }
    return false;
}

const char *held_path(const HoldRules *rules, const char *path)
{
    AUTO_STRINGS Strings parts = strings_split(path, "/");
    if (is_git_control(rules, &parts))
        return git_reason;
    EACH (configured, &rules->configured)
        if (path_below(*configured, path))
            return git_reason;
    EACH (part, &parts)
        for (size_t i = 0; i < COUNT(name_rules); i++)
            if (matches_any(name_rules[i].patterns, *part))
                return name_rules[i].reason;
    return NULL;
}

// ".." counts only at the start: after a name, which may itself be a link, it could go anywhere.
bool link_leads_out(const char *workspace_path, const char *link_path, const char *target)
{
    const char *rest = *target == '/' ? path_below(workspace_path, target) : target;
    if (!rest)
        return true;
    size_t depth = 0;
    for (const char *c = link_path; *target != '/' && *c; c++)
        depth += *c == '/';
    AUTO_STRINGS Strings parts = strings_split(rest, "/");
    EACH (part, &parts) {
        if (strcmp(*part, "..") == 0 && depth-- == 0)
            return true;
        if (path_is_plain(*part))
            depth = 0;
    }
    return false;
}

const char *held_change(const HoldRules *rules, const Change *change)
{
    EntryType before = change->before.type;
    EntryType after = change->after.type;
    const char *name = path_name(change->path);
    if (after == ENTRY_LINK && link_leads_out(rules->workspace_path, change->path, change->target))
        return "it is a link that leads out of the folder";
    // A file or link in place of a repository's folders sends git somewhere else.
    if ((after == ENTRY_LINK && git_is_internal(change->path)) ||
        (strcasecmp(name, ".git") == 0 && (after == ENTRY_FILE || before == ENTRY_FILE)))
        return "it points git at another repository";
    AUTO_FREE char *folder = path_parent(change->path);
    if (before == ENTRY_NONE && matches_any("HEAD objects", name) &&
        !git_is_internal(change->path) && looks_like_repository(rules, folder))
        return "it makes its folder a git repository";
    bool only_folder = (before == ENTRY_NONE || before == ENTRY_FOLDER) &&
                       (after == ENTRY_NONE || after == ENTRY_FOLDER);
    return only_folder ? NULL : held_path(rules, change->path);
}

static void add_configured(HoldRules *rules, const char *config, const char *section,
                           const char *key, const char *base)
{
    AUTO_STRINGS Strings values = {0};
    git_config_values(config, section, key, &values);
    EACH (value, &values) {
        AUTO_FREE char *absolute = path_absolute(base, *value);
        if (path_strictly_below(rules->workspace_path, absolute))
            strings_add(&rules->configured, path_below(rules->workspace_path, absolute));
    }
}

// A hook is often a link to a script that the project keeps among its sources.
static void add_linked_hooks(HoldRules *rules, const char *repository)
{
    AUTO_FREE char *hooks = path_join(repository, "hooks");
    AUTO_STRINGS Strings names = {0};
    list_folder(AT_FDCWD, hooks, &names);
    strings_add(&names, "");
    EACH (name, &names) {
        AUTO_FREE char *hook = path_join(hooks, *name);
        AUTO_FREE char *real = realpath(hook, NULL);
        if (real && !path_below(repository, real) &&
            path_strictly_below(rules->workspace_path, real))
            strings_add(&rules->configured, path_below(rules->workspace_path, real));
    }
}

void hold_rules_load(HoldRules *rules, const Changes *changes, const char *workspace_path,
                     int workspace)
{
    *rules = (HoldRules){changes, workspace_path, workspace, {0}};
    AUTO_BUFFER Buffer config = buffer_with_maximum(MIB);
    AUTO_FREE char *repository = path_join(workspace_path, ".git");
    Error ignored;
    read_file(workspace, ".git/config", &config, &ignored);
    add_configured(rules, buffer_text(&config), "core", "hooksPath", workspace_path);
    add_configured(rules, buffer_text(&config), "core", "fsmonitor", workspace_path);
    add_configured(rules, buffer_text(&config), "include", "path", repository);
    add_configured(rules, buffer_text(&config), "includeIf", "path", repository);
    add_linked_hooks(rules, repository);
}

void hold_rules_free(HoldRules *rules)
{
    strings_free(&rules->configured);
}
