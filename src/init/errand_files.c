#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "init/errand.h"
#include "init/rename.h"

static bool fail_with(int cause)
{
    errno = cause;
    return false;
}

static bool tell_of(const char *path)
{
    return entry_describe(path) && entry_end();
}

bool errand_stat(const char *path, char **rest)
{
    (void)rest;
    return tell_of(path);
}

// What vanishes or cannot be read on the way is left out.
static bool list_below(const char *folder, long depth)
{
    AUTO_STRINGS Strings names = {0};
    if (!list_folder(AT_FDCWD, folder, &names))
        return false;
    EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);
        struct stat status;
        if (tell_of(path) && depth > 1 && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            list_below(path, depth - 1);
    }
    return !ferror(stdout);
}

bool errand_list(const char *path, char **rest)
{
    long depth = strtol(rest[0], NULL, 10);
    return list_below(path, depth < TREE_DEEPEST ? depth : TREE_DEEPEST);
}

// A device or a FIFO may never end.
static int open_plain(const char *path, int flags)
{
    AUTO_CLOSE int file = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        return -1;
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENXIO;
    return S_ISREG(status.st_mode) ? take_fd(&file) : -1;
}

static bool pour(int from, int to)
{
    static char chunk[64 * KIB];
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(from, chunk, sizeof chunk))) > 0)
        if (!write_all(to, chunk, (size_t)length))
            return false;
    return length == 0;
}

bool errand_read(const char *path, char **rest)
{
    (void)rest;
    AUTO_CLOSE int file = open_plain(path, O_RDONLY);
    return file >= 0 && tell_of(path) && fflush(stdout) == 0 && pour(file, STDOUT_FILENO);
}

// As `mkdir -p`, through links.
static bool make_way_to(const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    return access(parent, F_OK) == 0 || (errno == ENOENT && make_way_to(parent) &&
                                         (mkdir(parent, 0777) == 0 || errno == EEXIST));
}

// Each write states all of the file's metadata.
static bool set_metadata(int file, char **pairs)
{
    char names[LONGEST_METADATA];
    ssize_t length = flistxattr(file, names, sizeof names);
    for (const char *name = names; name < names + length; name += strlen(name) + 1)
        if (starts_with(name, METADATA_PREFIX))
            fremovexattr(file, name);
    for (; *pairs; pairs++) {
        const char *value = strchrnul(*pairs, '=');
        AUTO_FREE char *name = format(METADATA_PREFIX "%.*s", (int)(value - *pairs), *pairs);
        value += *value == '=';
        if (fsetxattr(file, name, value, strlen(value), 0) < 0)
            return false;
    }
    return true;
}

bool errand_write(const char *path, char **rest)
{
    AUTO_CLOSE int file = make_way_to(path) ? open_plain(path, O_WRONLY | O_CREAT) : -1;
    return file >= 0 && set_metadata(file, rest) && ftruncate(file, 0) == 0 && tell_of(path) &&
           fflush(stdout) == 0 && pour(STDIN_FILENO, file) && tell_of(path);
}

bool errand_mkdir(const char *path, char **rest)
{
    (void)rest;
    struct stat status;
    if (stat(path, &status) == 0)
        return fail_with(S_ISDIR(status.st_mode) ? EEXIST : ENOTDIR);
    return make_way_to(path) && mkdir(path, 0777) == 0 && tell_of(path);
}

// As far as the other file system takes it.
static void copy_metadata(int from, int to)
{
    char names[LONGEST_METADATA], value[LONGEST_METADATA];
    ssize_t length = flistxattr(from, names, sizeof names);
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        ssize_t size =
            starts_with(name, METADATA_PREFIX) ? fgetxattr(from, name, value, sizeof value) : -1;
        if (size >= 0)
            fsetxattr(to, name, value, (size_t)size, 0);
    }
}

// The home and /tmp are different mounts, though to a caller they are one disk.
static bool copy_entry(const char *from, const char *to, int depth)
{
    struct stat status;
    if (depth > TREE_DEEPEST || lstat(from, &status) < 0)
        return fail_with(depth > TREE_DEEPEST ? ELOOP : errno);
    bool ok;
    if (S_ISDIR(status.st_mode)) {
        AUTO_STRINGS Strings names = {0};
        ok = list_folder(AT_FDCWD, from, &names) && mkdir(to, 0700) == 0;
        EACH (name, &names) {
            AUTO_FREE char *old = path_join(from, *name), *fresh = path_join(to, *name);
            ok = ok && copy_entry(old, fresh, depth + 1);
        }
    } else if (S_ISLNK(status.st_mode)) {
        AUTO_FREE char *target = read_link(AT_FDCWD, from);
        return target && symlink(target, to) == 0;
    } else {
        AUTO_CLOSE int old = open_plain(from, O_RDONLY);
        AUTO_CLOSE int fresh = old < 0 ? -1 : open_plain(to, O_WRONLY | O_CREAT | O_EXCL);
        ok = fresh >= 0 && copy_contents(old, fresh);
        copy_metadata(old, fresh);
    }
    return ok && chmod(to, status.st_mode & 0777) == 0 &&
           utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim}, 0) == 0;
}

static bool move_across(const char *from, const char *to)
{
    AUTO_FREE char *above = path_parent(to);
    AUTO_FREE char *draft = format("%s/.cloche-move-%d", above, getpid());
    AUTO_FREE char *holder = path_parent(from);
    if (faccessat(AT_FDCWD, holder, W_OK, AT_EACCESS) < 0) // before it replaces anything
        return false;
    if (copy_entry(from, draft, 0) && rename_own(draft, to))
        return errand_remove(from, NULL);
    int cause = errno;
    errand_remove(draft, NULL);
    return fail_with(cause);
}

bool errand_move(const char *path, char **rest)
{
    AUTO_FREE char *to = errand_path(rest[0]);
    struct stat status;
    if (path_strictly_below(path, to))
        return fail_with(EINVAL);
    return lstat(path, &status) == 0 && make_way_to(to) &&
           (rename_own(path, to) || (errno == EXDEV && move_across(path, to))) && tell_of(to);
}

bool errand_remove(const char *path, char **rest)
{
    if (!*path_name(path))
        return fail_with(EBUSY);
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    AUTO_STRINGS Strings names = {0};
    list_folder(AT_FDCWD, path, &names);
    EACH (name, &names) {
        AUTO_FREE char *below = path_join(path, *name);
        if (!errand_remove(below, rest))
            return false;
    }
    return rmdir(path) == 0;
}
