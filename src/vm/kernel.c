#include "vm/kernel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"

#define KERNEL_PREFIX "vmlinuz-"
#ifdef __x86_64__
#define DEBIAN_PACKAGE "linux-image-amd64"
#else
#define DEBIAN_PACKAGE "linux-image-arm64"
#endif
#define INSTALL_ONE "sudo apt-get install " DEBIAN_PACKAGE " (on Ubuntu: linux-image-generic)"

static const char *const needed[] = {"virtio_mmio", "virtio_console", "9pnet_virtio", "9p"};

typedef struct {
    char *folder;
    Strings loadable; // lines of modules.dep: a file, a colon, and the files that it needs
    Strings built_in;
} ModuleIndex;

static void index_free(ModuleIndex *index)
{
    free(index->folder);
    strings_free(&index->loadable);
    strings_free(&index->built_in);
}

static bool read_lines(const char *folder, const char *name, Strings *lines, Error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER Buffer text = buffer_with_maximum(64 * MIB);
    if (!read_file(AT_FDCWD, path, &text, error))
        return false;
    *lines = strings_split(buffer_text(&text), "\n");
    return true;
}

// Beside /boot, so that an unpacked package serves as well as an installed one.
static bool index_load(const Kernel *kernel, ModuleIndex *index, Error *error)
{
    AUTO_FREE char *boot = path_parent(kernel->path);
    AUTO_FREE char *top = path_parent(boot);
    const char *root = strcmp(top, "/") == 0 ? "" : top;
    index->folder = format("%s/usr/lib/modules/%s", root, kernel->release);
    if (access(index->folder, F_OK) < 0)
        replace_text(&index->folder, format("%s/lib/modules/%s", root, kernel->release));
    return (read_lines(index->folder, "modules.dep", &index->loadable, error) &&
            read_lines(index->folder, "modules.builtin", &index->built_in, error)) ||
           fail_with_remedy(error, "; a kernel needs its modules there, listed by `depmod`");
}

static const char *line_for(const Strings *lines, const char *module)
{
    AUTO_FREE char *file = format("/%s.ko", module);
    EACH (line, lines) {
        const char *found = strstr(*line, file);
        if (found && found < *line + strcspn(*line, ":"))
            return *line;
    }
    return NULL;
}

static bool add_module(Kernel *kernel, const ModuleIndex *index, const char *module, Error *error)
{
    const char *line = line_for(&index->loadable, module);
    if (!line)
        return line_for(&index->built_in, module) ||
               fail(error, "%s lacks the module %s, as cloud kernels do; run: " INSTALL_ONE,
                    kernel->path, module);
    AUTO_STRINGS Strings files = strings_split(line, ": ");
    for (size_t i = files.count; i-- > 0;) {
        AUTO_FREE char *path = path_join(index->folder, files.items[i]);
        if (!strings_has(&kernel->modules, path))
            strings_add(&kernel->modules, path);
    }
    return true;
}

static bool adopt(Kernel *kernel, const char *path, bool with_network, Error *error)
{
    kernel_free(kernel);
    kernel->path = copy_text(path);
    if (access(path, F_OK) < 0 || !starts_with(path_name(path), KERNEL_PREFIX))
        return fail(error, "%s is no kernel; name a file such as /boot/" KERNEL_PREFIX "RELEASE",
                    path);
    kernel->release = copy_text(path_name(path) + strlen(KERNEL_PREFIX));
    __attribute__((cleanup(index_free))) ModuleIndex index = {0};
    if (!index_load(kernel, &index, error))
        return false;
    for (size_t i = 0; i < COUNT(needed); i++)
        if (!add_module(kernel, &index, needed[i], error))
            return false;
    return (!with_network || add_module(kernel, &index, "virtio_net", error)) &&
           (access(path, R_OK) == 0 ||
            fail(error,
                 "only root may read %s; run: sudo dpkg-statoverride --update --add root "
                 "root 0644 %s",
                 path, path));
}

static int newest_first(const void *left, const void *right)
{
    return strverscmp(*(char *const *)right, *(char *const *)left);
}

bool kernel_find(Kernel *kernel, bool with_network, Error *error)
{
    const char *named = getenv(KERNEL_VARIABLE);
    if (named && *named) {
        AUTO_FREE char *spelled = expand_path(named);
        AUTO_FREE char *path = real_path(spelled);
        return adopt(kernel, path, with_network, error) || fail_within(error, KERNEL_VARIABLE);
    }
    AUTO_STRINGS Strings names = {0};
    list_folder(AT_FDCWD, "/boot", &names);
    SORT(&names, newest_first);
    error_set(error, "a virtual machine needs a kernel, and /boot has none; run: " INSTALL_ONE);
    EACH (name, &names) {
        AUTO_FREE char *path = path_join("/boot", *name);
        Error later; // the newest one's fault is the one to mend
        if (starts_with(*name, KERNEL_PREFIX) &&
            adopt(kernel, path, with_network, kernel->path ? &later : error))
            return true;
    }
    return false;
}

void kernel_free(Kernel *kernel)
{
    free(kernel->path);
    free(kernel->release);
    strings_free(&kernel->modules);
    *kernel = (Kernel){0};
}
