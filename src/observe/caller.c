#include "observe/caller.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

enum {
    SMALLEST_PAGE = 4096,
    USUAL_TEXT = 256,
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t caller_read(const Caller *caller, uint64_t address, void *bytes, size_t length)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
    struct iovec theirs = {(void *)address, length};
    ssize_t got =
        process_vm_readv(caller->thread, &(struct iovec){bytes, length}, 1, &theirs, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

// A page at a time, because the text may end just before an unmapped one.
bool caller_read_text(const Caller *caller, uint64_t address, char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t wanted = smaller(smaller(size - at, at ? SMALLEST_PAGE : USUAL_TEXT),
                                SMALLEST_PAGE - (address + at) % SMALLEST_PAGE);
        size_t got = caller_read(caller, address + at, text + at, wanted);
        if (!got || memchr(text + at, '\0', got))
            return got;
        at += got;
    }
    return true;
}

bool caller_read_path(const Caller *caller, int folder, uint64_t address, NamedPath *path)
{
    bool ok = caller_read_text(caller, address, path->text, sizeof path->text);
    path->folder = folder;
    path->text[ok ? sizeof path->text - 1 : 0] = '\0';
    return ok;
}

static char *link_to(const Caller *caller, int folder)
{
    return folder == AT_FDCWD ? format("/proc/%d/cwd", caller->thread)
                              : format("/proc/%d/fd/%d", caller->thread, folder);
}

// To an ordinary caller, /proc does not show the descriptors of an image's other users.
static int borrow(const Caller *caller, int fd)
{
    AUTO_FREE char *status = format("/proc/%d/status", caller->thread);
    AUTO_CLOSE int process =
        (int)syscall(SYS_pidfd_open, (pid_t)read_number(AT_FDCWD, status, "Tgid:"), 0);
    return (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

char *caller_folder(const Caller *caller, int folder)
{
    AUTO_FREE char *link = link_to(caller, folder);
    char *target = read_link(AT_FDCWD, link);
    AUTO_CLOSE int borrowed = !target && errno == EACCES ? borrow(caller, folder) : -1;
    if (borrowed >= 0)
        target = read_link(AT_FDCWD, fd_path(borrowed).text);
    return target ? target : copy_text("");
}

char *caller_absolute_path(const Caller *caller, const NamedPath *path)
{
    AUTO_FREE char *base =
        *path->text == '/' ? copy_text("/") : caller_folder(caller, path->folder);
    return *base == '/' ? path_absolute(base, path->text) : copy_text(path->text);
}

// The walk stays in the sandbox, though it has the supervisor's authority.
static int open_from_start(const Caller *caller, const NamedPath *path, const char *text, int flags,
                           uint64_t resolve)
{
    bool is_absolute = *path->text == '/';
    resolve |= RESOLVE_NO_MAGICLINKS | (is_absolute ? RESOLVE_IN_ROOT : RESOLVE_BENEATH);
    if (is_absolute && caller->root >= 0)
        return open_resolved(caller->root, text, O_PATH | flags, resolve);
    AUTO_FREE char *link =
        is_absolute ? format("/proc/%d/root", caller->thread) : link_to(caller, path->folder);
    AUTO_CLOSE int start = open(link, O_PATH | O_CLOEXEC);
    if (start < 0 && errno == EACCES && !is_absolute)
        start = borrow(caller, path->folder);
    return open_resolved(start, text, O_PATH | flags, resolve);
}

int caller_open(const Caller *caller, const NamedPath *path, int flags)
{
    int fd = open_from_start(caller, path, path->text, flags, 0);
    if (fd >= 0 || errno != EXDEV)
        return fd;
    AUTO_FREE char *base = caller_folder(caller, path->folder);
    NamedPath whole;
    int length = snprintf(whole.text, sizeof whole.text, "%s/%s", base, path->text);
    whole.folder = AT_FDCWD;
    return length < PATH_MAX ? open_from_start(caller, &whole, whole.text, flags, 0) : -1;
}

// /proc/self is missing to the supervisor and not to the caller, so no failure past a link counts.
bool caller_lacks(const Caller *caller, const NamedPath *path)
{
    AUTO_CLOSE int plain = open_from_start(caller, path, path->text, 0, RESOLVE_NO_SYMLINKS);
    if (plain >= 0 || errno != ELOOP)
        return plain < 0 && errno == ENOENT;
    AUTO_FREE char *above = path_parent(path->text);
    AUTO_CLOSE int parent = open_from_start(caller, path, above, 0, 0);
    struct stat status;
    return parent >= 0 && *path_name(path->text) &&
           fstatat(parent, path_name(path->text), &status, AT_SYMLINK_NOFOLLOW) < 0 &&
           errno == ENOENT;
}

// The same path without its leading /proc/self/cwd, /dev/fd/3 or the like; NULL if it has none.
static char *without_own_link(const Caller *caller, const char *text)
{
    const char *rest = path_below("/proc/self", text);
    rest = rest ? rest : path_below("/proc/thread-self", text);
    rest = rest || !path_below("/dev/fd", text) ? rest : path_below("/dev", text);
    if (!rest)
        return NULL;
    size_t length = starts_with(rest, "fd/") ? strlen("fd/") : 0;
    length += strcspn(rest + length, "/");
    AUTO_FREE char *link = format("/proc/%d/%.*s", caller->thread, (int)length, rest);
    AUTO_FREE char *target = read_link(AT_FDCWD, link);
    return target && *target == '/' ? format("%s%s", target, rest + length) : NULL;
}

char *caller_real_path(const Caller *caller, const NamedPath *path)
{
    AUTO_FREE char *direct = without_own_link(caller, path->text);
    NamedPath through = {AT_FDCWD};
    snprintf(through.text, sizeof through.text, "%s", direct ? direct : "");
    AUTO_CLOSE int fd = caller_open(caller, direct ? &through : path, 0);
    if (fd < 0)
        return direct ? copy_text(direct) : NULL;
    return read_link(AT_FDCWD, fd_path(fd).text);
}
