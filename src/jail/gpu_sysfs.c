// A device's own folder also holds its memory, its ROM and its monitors' serial numbers, so single
// attributes are copied out of it.
#include "jail/gpu_sysfs.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "jail/gpu_host.h"

#define GATHERED "gpu-sys"

// libdrm names a device by the first line of these; CUDA and NCCL place it by the rest.
static const char attributes[] =
    "uevent dev device vendor subsystem_vendor subsystem_device revision subsystem driver "
    "class numa_node local_cpus local_cpulist max_link_speed max_link_width";
static const char for_compute[] = "/sys/devices/system/cpu /sys/devices/system/node "
                                  "/sys/devices/system/memory/block_size_bytes";
static const char for_nvidia[] = "/sys/module/nvidia*/initstate /sys/module/nvidia/version";
static const char for_rocm[] = "/sys/devices/virtual/kfd/kfd/topology /sys/class/kfd/kfd "
                               "/sys/module/amdgpu/initstate /sys/module/amdgpu/version";

static void add_path(Strings *paths, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !strings_has(paths, path))
        strings_add(paths, path);
}

static void add_matches(Strings *paths, const char *patterns)
{
    AUTO_STRINGS Strings each = strings_split(patterns, " ");
    AUTO_STRINGS Strings found = {0};
    EACH (pattern, &each)
        host_paths_matching(*pattern, &found);
    EACH (path, &found)
        add_path(paths, *path);
}

// With the bridges above it, and the links by which each is listed.
static void add_device(Strings *paths, const char *folder)
{
    if (!path_strictly_below("/sys/devices", folder))
        return;
    AUTO_STRINGS Strings names = strings_split(attributes, " ");
    EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);
        struct stat status;
        if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode))
            add_path(paths, path);
    }
    AUTO_FREE char *on_bus = path_join("/sys/bus/pci/devices", path_name(folder));
    AUTO_FREE char *in_class = path_join("/sys/class/drm", path_name(folder));
    AUTO_FREE char *above = path_parent(folder);
    add_path(paths, on_bus);
    add_path(paths, in_class);
    add_device(paths, above);
}

static void add_driver(Strings *drivers, const char *name)
{
    if (!strings_has(drivers, name))
        strings_add(drivers, name);
}

static void add_render_node(const char *device, Strings *paths, Strings *drivers)
{
    struct stat status;
    if (stat(device, &status) < 0)
        return;
    AUTO_FREE char *link =
        format("/sys/dev/char/%u:%u", major(status.st_rdev), minor(status.st_rdev));
    AUTO_FREE char *folder = real_path(link);
    add_path(paths, link);
    add_device(paths, folder);
    AUTO_FREE char *driver_link = path_join(folder, "device/driver");
    AUTO_FREE char *driver = read_link(AT_FDCWD, driver_link);
    if (driver)
        add_driver(drivers, path_name(driver));
}

static void add_nvidia(Strings *paths, Strings *drivers)
{
    AUTO_STRINGS Strings cards = {0};
    host_paths_matching(NVIDIA_CARDS, &cards);
    EACH (card, &cards) {
        AUTO_FREE char *folder = real_path(*card);
        add_path(paths, *card);
        add_device(paths, folder);
    }
    add_matches(paths, for_nvidia);
    add_driver(drivers, "nvidia");
}

void gpu_sysfs_find(const Strings *devices, Strings *paths, Strings *drivers)
{
    EACH (device, devices)
        if (path_below("/dev/dri", *device))
            add_render_node(*device, paths, drivers);
    bool has_nvidia = strings_has(devices, "/dev/nvidiactl");
    bool has_rocm = strings_has(devices, "/dev/kfd");
    if (has_nvidia)
        add_nvidia(paths, drivers);
    if (has_rocm)
        add_matches(paths, for_rocm);
    if (has_nvidia || has_rocm)
        add_matches(paths, for_compute);
}

// A link stays a link, a file is copied, and a folder is mounted.
static bool gather(const char *path)
{
    AUTO_FREE char *copy = format(GATHERED "%s", path + strlen("/sys"));
    AUTO_FREE char *parent = path_parent(copy);
    AUTO_FREE char *target = read_link(AT_FDCWD, path);
    struct stat status;
    if (!make_folders(AT_FDCWD, parent, 0755))
        return false;
    if (target)
        return symlink(target, copy) == 0;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return gather_host_path(path, copy, true);
    AUTO_BUFFER Buffer text = buffer_with_maximum(64 * KIB);
    Error ignored; // an attribute that a device lacks fails on reading
    return !read_file(AT_FDCWD, path, &text, &ignored) ||
           create_file(AT_FDCWD, copy, 0444, buffer_text(&text), text.length);
}

bool gpu_sysfs_show(Stage *stage, const Strings *paths, Error *error)
{
    // The policy's own view of /sys comes first.
    EACH (share, &stage->view->shares)
        if (path_below("/sys", share->destination))
            return true;
    EACH (path, paths)
        if (!view_hides(stage->view, *path) && !gather(*path))
            return fail_errno(error, "cannot show %s", *path);
    return show_gathered(stage, GATHERED, "/sys", error);
}
