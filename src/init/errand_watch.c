#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "init/errand.h"

#define WATCHED (IN_CREATE | IN_MODIFY | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR)
enum {
    MOST_FOLDERS = 8192
};

typedef struct {
    int reports;
    const char *root;
    bool is_deep;
    Strings folders; // from the root, by the kernel's number for each
} Watch;

static void tell(const Watch *watch, const char *event, const char *name)
{
    AUTO_FREE char *path = path_join(watch->root, name);
    entry_put("event", event);
    entry_put("name", name);
    if (strcmp(event, "remove") != 0 && strcmp(event, "rename") != 0)
        entry_describe(path);
    entry_end();
}

// What a new folder holds already was made before it could be watched.
static bool add_folder(Watch *watch, const char *folder, bool is_new)
{
    AUTO_FREE char *path = path_join(watch->root, folder);
    int number = inotify_add_watch(watch->reports, path, WATCHED | (*folder ? IN_DONT_FOLLOW : 0));
    errno = number > MOST_FOLDERS ? ENOSPC : errno;
    if (number < 0 || number > MOST_FOLDERS)
        return *folder && errno != ENOSPC;
    while (watch->folders.count <= (size_t)number)
        strings_take(&watch->folders, NULL);
    replace_text(&watch->folders.items[number], copy_text(folder));
    AUTO_STRINGS Strings names = {0};
    if (watch->is_deep)
        list_folder(AT_FDCWD, path, &names);
    EACH (name, &names) {
        AUTO_FREE char *below = path_join(folder, *name);
        if (is_new)
            tell(watch, "create", below);
        if (!add_folder(watch, below, is_new))
            return false;
    }
    return true;
}

static bool hear(Watch *watch, const struct inotify_event *event)
{
    errno = EOVERFLOW;
    if (event->mask & IN_Q_OVERFLOW)
        return false;
    if (!event->len || (size_t)event->wd >= watch->folders.count ||
        !watch->folders.items[event->wd])
        return true;
    AUTO_FREE char *name = path_join(watch->folders.items[event->wd], event->name);
    bool has_come = event->mask & (IN_CREATE | IN_MOVED_TO);
    tell(watch,
         has_come                      ? "create"
         : event->mask & IN_MODIFY     ? "write"
         : event->mask & IN_DELETE     ? "remove"
         : event->mask & IN_MOVED_FROM ? "rename"
                                       : "chmod",
         name);
    return !(has_come && watch->is_deep && event->mask & IN_ISDIR) ||
           add_folder(watch, name, event->mask & IN_CREATE);
}

bool errand_watch(const char *path, char **rest)
{
    static Watch watch;
    watch = (Watch){inotify_init1(IN_CLOEXEC), path, strcmp(rest[0], "all") == 0};
    bool ok = watch.reports >= 0 && add_folder(&watch, "", false) && entry_end();
    while (ok && fflush(stdout) == 0) {
        _Alignas(struct inotify_event) char reports[16 * KIB];
        ssize_t length = TEMP_FAILURE_RETRY(read(watch.reports, reports, sizeof reports));
        ok = length > 0;
        for (const char *at = reports; ok && at < reports + length;) {
            const struct inotify_event *event = (const void *)at;
            ok = hear(&watch, event);
            at += sizeof *event + event->len;
        }
    }
    return false;
}
