#include "supervisor/furnish.h"

#include <string.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "jail/network.h"
#include "jail/rootfs.h"
#include "workspace/git.h"

static void add_file(Orders *orders, const char *path, char *contents)
{
    strings_add(&orders->files, path);
    strings_take(&orders->files, contents);
}

static void read_git_configs(const View *view, Buffer *text)
{
    AUTO_FREE char *config = xdg_folder("XDG_CONFIG_HOME", ".config");
    AUTO_STRINGS Strings paths = {0};
    strings_add(&paths, "/etc/gitconfig");
    strings_take(&paths, path_absolute(config, "../git/config"));
    strings_take(&paths, expand_path("~/.gitconfig"));
    Error ignored;
    EACH (path, &paths)
        if (!view_hides(view, *path) && read_file(AT_FDCWD, *path, text, &ignored))
            buffer_add_text(text, "\n[]\n");
}

// Only what makes a commit come out as it would outside. The rest can hold credentials.
static char *git_settings(const View *view)
{
    static const char *const carried[][2] = {
        {"user", "name"}, {"user", "email"}, {"init", "defaultBranch"}, {"core", "autocrlf"}};
    AUTO_BUFFER Buffer text = buffer_with_maximum(MIB);
    read_git_configs(view, &text);
    Buffer out = buffer_with_maximum(4 * MIB);
    for (size_t i = 0; i < COUNT(carried); i++) {
        AUTO_STRINGS Strings values = {0};
        git_config_values(buffer_text(&text), carried[i][0], carried[i][1], &values);
        if (!values.count)
            continue;
        buffer_format(&out, "[%s]\n\t%s = \"", carried[i][0], carried[i][1]);
        for (const char *c = values.items[values.count - 1]; *c; c++)
            buffer_format(&out, "%s%c", strchr("\"\\\n", *c) ? "\\" : "", *c == '\n' ? 'n' : *c);
        buffer_add_text(&out, "\"\n");
    }
    return buffer_take(&out);
}

static void add_accounts(const Identity *identity, const char *user, Orders *orders)
{
    add_file(orders, "/etc/passwd",
             format("%s:x:%u:%u::%s:/bin/sh\nroot:x:0:0::/root:/bin/false\nnobody:x:65534:65534::/"
                    ":/bin/false\n",
                    user, identity->uid, identity->gid, identity->home));
    add_file(orders, "/etc/group",
             format("%s:x:%u:\nroot:x:0:\nnogroup:x:65534:\n", user, identity->gid));
    // With no gate a lookup fails at once, on loopback, but the attempt is seen.
    add_file(orders, "/etc/nsswitch.conf",
             copy_text("passwd: files\ngroup: files\nhosts: files dns\n"));
}

void furnish_etc(const View *view, const Identity *identity, const char *user, bool has_gate,
                 Orders *orders)
{
    if (!view->image_home)
        add_accounts(identity, user, orders);
    add_file(orders, "/etc/hosts",
             copy_text("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 " SANDBOX_HOSTNAME "\n"));
    if (has_gate)
        add_file(orders, "/etc/resolv.conf", copy_text("nameserver " NAMESERVER "\n"));
}

void furnish_git(const View *view, Orders *orders)
{
    add_file(orders, GIT_SETTINGS_PATH, view ? git_settings(view) : copy_text(""));
}
