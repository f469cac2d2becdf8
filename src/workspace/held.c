#include "workspace/held.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "base/tree.h"
#include "workspace/git.h"

enum {
    MOST_SEARCHED = 500000
};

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
            return "a link or a git setting on the host makes it a hook or a setting";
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

static bool leaves_by_host_link(const HoldRules *rules, const Change *change)
{
    AUTO_FREE char *link = path_join(rules->workspace_path, change->path);
    AUTO_FREE char *folder = path_parent(link);
    AUTO_FREE char *target = path_absolute(folder, change->target);
    AUTO_FREE char *real = real_path(target);
    return !path_below(rules->workspace_path, real);
}

const char *held_change(const HoldRules *rules, const Change *change)
{
    EntryType before = change->before.type;
    EntryType after = change->after.type;
    const char *name = path_name(change->path);
    if (after == ENTRY_LINK &&
        (link_leads_out(rules->workspace_path, change->path, change->target) ||
         leaves_by_host_link(rules, change)))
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

typedef struct {
    HoldRules *rules;
    Strings found;
    size_t seen;
} HostSearch;

static void add_target(HostSearch *search, const char *base, const char *target)
{
    AUTO_FREE char *absolute = path_absolute(base, target);
    AUTO_FREE char *real = real_path(absolute);
    const char *spellings[] = {absolute, real};
    for (size_t i = 0; i < COUNT(spellings); i++)
        if (path_strictly_below(search->rules->workspace_path, spellings[i]))
            strings_add(&search->found, path_below(search->rules->workspace_path, spellings[i]));
}

static void add_configured(HostSearch *search, const TreeEntry *entry, const char *repository)
{
    static const char *const settings[][2] = {
        {"core", "hooksPath"}, {"core", "fsmonitor"}, {"include", "path"}, {"includeIf", "path"}};
    AUTO_BUFFER Buffer config = buffer_with_maximum(MIB);
    AUTO_FREE char *top = path_parent(repository);
    Error ignored;
    read_file(entry->parent, entry->name, &config, &ignored);
    for (size_t i = 0; i < COUNT(settings); i++) {
        AUTO_STRINGS Strings values = {0};
        git_config_values(buffer_text(&config), settings[i][0], settings[i][1], &values);
        EACH (value, &values)
            add_target(search, strcmp(settings[i][0], "core") == 0 ? top : repository, *value);
    }
}

// A hook or a setting is often a link to a file that the project keeps among its sources.
static TreeStep search_host(const TreeEntry *entry, void *context)
{
    HostSearch *search = context;
    mode_t mode = entry->status.st_mode;
    bool is_config = S_ISREG(mode) && (strcmp(entry->path, ".git/config") == 0 ||
                                       ends_with(entry->path, "/.git/config"));
    if (is_config || (S_ISLNK(mode) && held_path(search->rules, entry->path))) {
        AUTO_FREE char *whole = path_join(search->rules->workspace_path, entry->path);
        AUTO_FREE char *folder = path_parent(whole);
        AUTO_FREE char *target = read_link(entry->parent, entry->name);
        if (target)
            add_target(search, folder, target);
        else
            add_configured(search, entry, folder);
    }
    if (++search->seen > MOST_SEARCHED)
        return TREE_STOP;
    return git_is_object(entry->path) || strcmp(entry->name, "node_modules") == 0 ? TREE_SKIP
                                                                                  : TREE_ENTER;
}

void hold_rules_load(HoldRules *rules, const Changes *changes, const char *workspace_path,
                     int workspace)
{
    *rules = (HoldRules){changes, workspace_path, workspace, {0}};
    HostSearch search = {.rules = rules};
    tree_walk(workspace, search_host, &search);
    rules->configured = search.found;
}

void hold_rules_free(HoldRules *rules)
{
    strings_free(&rules->configured);
}
