// Only nodes that compute and render are passed. Those that drive a display never are.
#include "jail/gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "jail/devices.h"
#include "jail/gpu_host.h"
#include "jail/gpu_sysfs.h"
#include "policy/environment.h"

#define WSL_FOLDER "/usr/lib/wsl"

// The loaders' lists of drivers, and the stacks that install outside /usr.
static const char *const host_paths[] = {
    "/etc/OpenCL", "/etc/vulkan", "/etc/glvnd",  "/etc/egl",  "/etc/drirc",
    "/opt/rocm",   "/opt/rocm-*", "/opt/amdgpu", "/opt/cuda",
};
static const char *const choosing_variables[] = {
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "HIP_VISIBLE_DEVICES",      "ROCR_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",   "ZE_AFFINITY_MASK",  "HSA_OVERRIDE_GFX_VERSION", "DRI_PRIME",
};

// Yields how many the caller may use.
static size_t add_devices(Gpu *gpu, const char *pattern, int rights)
{
    AUTO_STRINGS Strings found = {0};
    host_paths_matching(pattern, &found);
    size_t before = gpu->devices.count;
    struct stat status;
    EACH (path, &found)
        if (stat(*path, &status) == 0 && S_ISCHR(status.st_mode))
            strings_add(access(*path, rights) == 0 ? &gpu->devices : &gpu->forbidden, *path);
    return gpu->devices.count - before;
}

// The nodes are made on first use, by a setuid helper that cannot work inside.
static void make_nvidia_nodes(void)
{
    AUTO_STRINGS Strings cards = {0};
    host_paths_matching(NVIDIA_CARDS, &cards);
    AUTO_STRINGS Strings nodes = {0};
    host_paths_matching("/dev/nvidia[0-9]*", &nodes);
    for (size_t i = 0; !nodes.count && i < cards.count; i++) {
        AUTO_FREE char *words = format("nvidia-modprobe -c %zu", i);
        free(host_tool_output(words));
    }
    if (cards.count && access("/dev/nvidia-uvm", F_OK) < 0)
        free(host_tool_output("nvidia-modprobe -u -c 0"));
}

// The capabilities to use a GPU's partitions, but not those to configure or monitor them.
static void add_partitions(Gpu *gpu)
{
    AUTO_STRINGS Strings grants = {0};
    host_paths_matching("/proc/driver/nvidia/capabilities/gpu*/mig/gi*/access", &grants);
    host_paths_matching("/proc/driver/nvidia/capabilities/gpu*/mig/gi*/ci*/access", &grants);
    EACH (grant, &grants) {
        AUTO_FREE char *node = format("/dev/nvidia-caps/nvidia-cap%" PRId64,
                                      read_number(AT_FDCWD, *grant, "DeviceFileMinor:"));
        add_devices(gpu, node, R_OK);
    }
}

static bool refuse_forbidden(const Gpu *gpu, Error *error)
{
    const char *device = gpu->forbidden.items[0];
    return fail(error,
                "gpu: you may not open %s. Join its group, then log in again:\n"
                "  sudo usermod -aG \"$(stat -c %%G %s)\" \"$USER\"",
                device, device);
}

static bool add_nvidia(Gpu *gpu, Error *error)
{
    static const char *const needed[] = {"/dev/nvidiactl", "/dev/nvidia-uvm"};
    make_nvidia_nodes();
    if (!add_devices(gpu, "/dev/nvidia[0-9]*", R_OK | W_OK))
        return true;
    for (size_t i = 0; i < COUNT(needed); i++) {
        if (add_devices(gpu, needed[i], R_OK | W_OK))
            continue;
        return strings_has(&gpu->forbidden, needed[i])
                   ? refuse_forbidden(gpu, error)
                   : fail(error,
                          "gpu: CUDA needs %s, which is missing. Create it:\n"
                          "  sudo nvidia-modprobe -c 0 && sudo nvidia-modprobe -u -c 0",
                          needed[i]);
    }
    add_devices(gpu, "/dev/nvidia-uvm-tools", R_OK | W_OK);
    add_partitions(gpu);
    gpu_driver_find(&gpu->nvidia);
    return true;
}

bool gpu_find(Gpu *gpu, Error *error)
{
    if (!add_nvidia(gpu, error))
        return false;
    if (add_devices(gpu, "/dev/dri/renderD[0-9]*", R_OK | W_OK))
        add_devices(gpu, "/dev/kfd", R_OK | W_OK);
    add_devices(gpu, "/dev/dxg", R_OK | W_OK);
    if (!gpu->devices.count && gpu->forbidden.count)
        return refuse_forbidden(gpu, error);
    if (!gpu->devices.count)
        return fail(error, "gpu: this host has no /dev/nvidia0, /dev/dri/renderD128 or /dev/dxg. "
                           "Load the GPU's driver, give this container the devices, or drop gpu");
    gpu_sysfs_find(&gpu->devices, &gpu->kernel_paths, &gpu->drivers);
    return true;
}

// Only root can make nodes of the workload's own, and taking an image's groups loses the caller's.
bool gpu_suit_account(const Gpu *gpu, const Identity *identity, Account *account, Error *error)
{
    EACH (device, &gpu->devices) {
        struct stat status;
        if (identity->from_root || stat(*device, &status) < 0 || status.st_mode & S_IROTH)
            continue;
        if (account->uid || account->gid)
            return fail(error,
                        "gpu: the image's user has none of your groups, and so may not open %s. "
                        "Use an image that runs as root, or run:\n  sudo chmod o+rw %s",
                        *device, *device);
        account->group_count = 0;
    }
    return true;
}

static bool show_host_stacks(Stage *stage, Error *error)
{
    AUTO_STRINGS Strings paths = {0};
    for (size_t i = 0; i < COUNT(host_paths); i++)
        host_paths_matching(host_paths[i], &paths);
    EACH (path, &paths)
        if (!show_host_path(stage, *path, error))
            return false;
    return true;
}

static bool equip_image(Stage *stage, const Gpu *gpu, Error *error)
{
    if (strings_has(&gpu->devices, "/dev/nvidiactl") && !gpu->nvidia.libraries.count)
        return fail(error,
                    "gpu: `ldconfig -p` lists no library of the loaded NVIDIA driver (version %s) "
                    "to give the image. Install them, or reboot if the driver was upgraded",
                    gpu->nvidia.version ? gpu->nvidia.version : "unknown");
    return !strings_has(&gpu->devices, "/dev/dxg") || show_host_path(stage, WSL_FOLDER, error);
}

bool gpu_show(Stage *stage, const Gpu *gpu, bool has_image, Error *error)
{
    EACH (device, &gpu->devices)
        if (!devices_show(stage, *device, error))
            return false;
    return gpu_sysfs_show(stage, &gpu->kernel_paths, error) &&
           (has_image ? equip_image(stage, gpu, error) : show_host_stacks(stage, error)) &&
           (!gpu_driver_is_needed(&gpu->nvidia, has_image) ||
            gpu_driver_show(stage, &gpu->nvidia, error));
}

void gpu_add_orders(const Gpu *gpu, bool has_image, Orders *orders)
{
    for (size_t i = 0; i < COUNT(choosing_variables); i++) {
        const char *value = getenv(choosing_variables[i]);
        if (value && !variables_get(&orders->environment, choosing_variables[i]))
            variables_set(&orders->environment, choosing_variables[i], value);
    }
    if (gpu_driver_is_needed(&gpu->nvidia, has_image))
        gpu_driver_add_variables(&orders->environment);
    if (has_image && strings_has(&gpu->devices, "/dev/dxg")) {
        extend_search_path(&orders->environment, "PATH", WSL_FOLDER "/lib");
        extend_search_path(&orders->environment, "LD_LIBRARY_PATH", WSL_FOLDER "/lib");
    }
}

void gpu_add_controls(const Gpu *gpu, json_t *controls)
{
    AUTO_FREE char *detail = format(
        "the driver's whole ioctl surface is exposed through %zu device%s, and GPU memory and time "
        "are not limited",
        gpu->devices.count, plural(gpu->devices.count));
    json_object_set_new(controls, "gpu", json_pack("{ss ss}", "state", "weaker", "detail", detail));
}

// A driver that comes with the kernel has no version of its own.
static json_t *describe_driver(const char *name)
{
    AUTO_FREE char *path = format("/sys/module/%s/version", name);
    AUTO_FREE char *version = kernel_setting(path);
    return json_pack("{so so*}", "name", json_text(name), "version",
                     version ? json_text(version) : NULL);
}

json_t *gpu_describe(const Gpu *gpu)
{
    json_t *drivers = json_array();
    EACH (name, &gpu->drivers)
        json_array_append_new(drivers, describe_driver(*name));
    AUTO_STRINGS Strings files = {0};
    EACH (library, &gpu->nvidia.libraries) {
        AUTO_FREE char *file = real_path(*library);
        if (!strings_has(&files, file))
            strings_add(&files, file);
    }
    return json_pack("{so so so so}", "devices", json_from_texts(&gpu->devices), "forbidden",
                     json_from_texts(&gpu->forbidden), "drivers", drivers, "libraries",
                     json_from_texts(&files));
}

void gpu_free(Gpu *gpu)
{
    strings_free(&gpu->devices);
    strings_free(&gpu->forbidden);
    strings_free(&gpu->kernel_paths);
    strings_free(&gpu->drivers);
    gpu_driver_free(&gpu->nvidia);
}
