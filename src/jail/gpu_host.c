#include "jail/gpu_host.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/spawn.h"
#include "base/text.h"
#include "jail/share.h"

// glob() would link the name service into a static program.
void host_paths_matching(const char *pattern, Strings *paths)
{
    if (!strpbrk(pattern, "*[")) {
        if (access(pattern, F_OK) == 0)
            strings_add(paths, pattern);
        return;
    }
    AUTO_FREE char *above = path_parent(pattern);
    AUTO_STRINGS Strings folders = {0};
    host_paths_matching(above, &folders);
    EACH (folder, &folders) {
        AUTO_STRINGS Strings names = {0};
        list_folder(AT_FDCWD, *folder, &names);
        EACH (name, &names)
            if (fnmatch(path_name(pattern), *name, 0) == 0)
                strings_take(paths, path_join(*folder, *name));
    }
}

char *kernel_setting(const char *path)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(64 * KIB);
    Error ignored;
    return read_file(AT_FDCWD, path, &text, &ignored) && text.length ? copy_text(trim(text.data))
                                                                     : NULL;
}

char *host_tool_output(const char *words)
{
    static const char *const folders[] = {"/sbin", "/usr/sbin", "/usr/bin"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO_FREE char *line = path_join(folders[i], words);
        AUTO_STRINGS Strings command = strings_split(line, " ");
        if (access(command.items[0], X_OK) < 0)
            continue;
        *APPEND(&command) = NULL;
        AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
        AUTO_BUFFER Buffer text = buffer_with_maximum(16 * MIB);
        bool ok = out >= 0 && run_to_end(&command, out, out) == 0 && lseek(out, 0, SEEK_SET) == 0 &&
                  read_all(out, &text);
        return ok ? copy_text(buffer_text(&text)) : NULL;
    }
    return NULL;
}

// An image must not steer the mount over another of the sandbox's.
static bool check_no_link(const Stage *stage, const char *destination, Error *error)
{
    AUTO_CLOSE int plain = open_resolved(stage->root, destination + 1, O_PATH, RESOLVE_NO_SYMLINKS);
    return !stage->image || plain >= 0 || errno != ELOOP ||
           fail(error, "gpu: the image has a symbolic link at or above %s; make it a folder",
                destination);
}

bool show_host_path(Stage *stage, const char *path, Error *error)
{
    EACH (other, &stage->view->shares)
        if (path_below(other->destination, path) || path_below(path, other->destination))
            return true;
    Share share = {.kind = SHARE_SYSTEM, .source = real_path(path), .destination = copy_text(path)};
    bool ok = stat(share.source, &share.status) < 0 || view_hides(stage->view, path) ||
              !view_describe(stage->view, &share) ||
              (check_no_link(stage, path, error) && share_mount(stage, &share, error));
    share_free(&share);
    return ok;
}

bool gather_host_path(const char *path, const char *copy, bool is_folder)
{
    AUTO_FREE char *parent = path_parent(copy);
    return make_folders(AT_FDCWD, is_folder ? copy : parent, 0755) &&
           (is_folder || mknod(copy, S_IFREG, 0) == 0) &&
           mount(path, copy, NULL, MS_BIND | MS_REC, NULL) == 0;
}

bool show_gathered(Stage *stage, const char *folder, const char *destination, Error *error)
{
    AUTO_CLOSE int target = check_no_link(stage, destination, error)
                                ? stage_target(stage, destination, true, error)
                                : -1;
    AUTO_CLOSE int source = make_folder(AT_FDCWD, folder, 0755);
    return target >= 0 &&
           (stage_bind(source, target, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV) ||
            fail_errno(error, "cannot mount %s", destination));
}
