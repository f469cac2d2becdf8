// libnvidia-container mounts these in the image's own folders and rewrites its loader cache. Here
// they lie under /dev and variables lead to them, so that a saved image keeps no trace.
#include "jail/gpu_driver.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "jail/gpu_host.h"
#include "policy/environment.h"

#define GATHERED "gpu-driver"
#define INSIDE "/dev/gpu-driver"
#ifdef __x86_64__
#define OWN_ABI ",x86-64"
#else
#define OWN_ABI ",AArch64"
#endif

static const char *const library_names[] = {"libcuda.so*",  "libcudadebugger.so*", "libnvidia-*",
                                            "libnvcuvid.*", "libnvoptix.*",        "lib*_nvidia.*"};
// Each with its place inside. The first that exists is taken.
static const char *const companions[][2] = {
    {"/usr/bin/nvidia-smi", "bin/nvidia-smi"},
    {"/usr/local/bin/nvidia-smi", "bin/nvidia-smi"},
    {"/etc/vulkan/icd.d/nvidia_icd.json", "vulkan/nvidia_icd.json"},
    {"/usr/share/vulkan/icd.d/nvidia_icd.json", "vulkan/nvidia_icd.json"},
    {"/usr/share/glvnd/egl_vendor.d/10_nvidia.json", "egl/10_nvidia.json"},
};

// Those of another version are left over from an upgrade, and the module would refuse them.
static bool belongs_to(const char *library, const char *version)
{
    bool is_named = false;
    for (size_t i = 0; i < COUNT(library_names); i++)
        is_named |= fnmatch(library_names[i], path_name(library), 0) == 0;
    AUTO_FREE char *file = is_named ? real_path(library) : NULL;
    AUTO_FREE char *ending = format(".so.%s", version);
    return file && ends_with(file, ending) && access(file, R_OK) == 0;
}

void gpu_driver_find(GpuDriver *driver)
{
    driver->version = kernel_setting("/sys/module/nvidia/version");
    AUTO_FREE char *cache = driver->version ? host_tool_output("ldconfig -p") : NULL;
    AUTO_STRINGS Strings lines = strings_split(cache ? cache : "", "\n");
    // libcuda.so.1 (libc6,x86-64) => /usr/lib/libcuda.so.1
    EACH (line, &lines) {
        const char *path = strstr(*line, OWN_ABI) ? strstr(*line, "=> /") : NULL;
        if (path && belongs_to(path + strlen("=> "), driver->version))
            strings_add(&driver->libraries, path + strlen("=> "));
    }
}

bool gpu_driver_is_needed(const GpuDriver *driver, bool has_image)
{
    EACH (library, &driver->libraries) {
        AUTO_FREE char *file = real_path(*library);
        if (has_image || !path_below("/usr", file))
            return true;
    }
    return false;
}

static bool gather_file(const Stage *stage, const char *path, const char *place, Error *error)
{
    AUTO_FREE char *file = real_path(path);
    AUTO_FREE char *copy = path_join(GATHERED, place);
    return view_hides(stage->view, path) || view_hides(stage->view, file) ||
           gather_host_path(file, copy, false) || errno == EEXIST ||
           fail_errno(error, "cannot show %s", path);
}

// Programs open it by the loader's name, and the driver's other libraries by the file's.
static bool gather_library(const Stage *stage, const char *library, Error *error)
{
    AUTO_FREE char *file = real_path(library);
    AUTO_FREE char *place = path_join("lib", path_name(file));
    AUTO_FREE char *link = path_join(GATHERED "/lib", path_name(library));
    return gather_file(stage, library, place, error) &&
           (symlink(path_name(file), link) == 0 || errno == EEXIST ||
            fail_errno(error, "cannot show %s", library));
}

bool gpu_driver_show(Stage *stage, const GpuDriver *driver, Error *error)
{
    // Some distributions keep the bare name for a development package, yet programs open it.
    if (!make_folders(AT_FDCWD, GATHERED "/lib", 0755) ||
        symlink("libcuda.so.1", GATHERED "/lib/libcuda.so") < 0)
        return fail_errno(error, "cannot create " INSIDE);
    EACH (library, &driver->libraries)
        if (!gather_library(stage, *library, error))
            return false;
    for (size_t i = 0; i < COUNT(companions); i++) {
        AUTO_STRINGS Strings found = {0};
        host_paths_matching(companions[i][0], &found);
        if (found.count && !gather_file(stage, found.items[0], companions[i][1], error))
            return false;
    }
    return show_gathered(stage, GATHERED, INSIDE, error);
}

void extend_search_path(Strings *environment, const char *name, const char *more)
{
    const char *old = variables_get(environment, name);
    AUTO_FREE char *value = old && *old ? format("%s:%s", old, more) : copy_text(more);
    variables_set(environment, name, value);
}

void gpu_driver_add_variables(Strings *environment)
{
    static const char *const lists[][2] = {
        {"PATH", INSIDE "/bin"},
        {"LD_LIBRARY_PATH", INSIDE "/lib"},
        {"VK_ADD_DRIVER_FILES", INSIDE "/vulkan"},
        {"__EGL_VENDOR_LIBRARY_DIRS",
         INSIDE "/egl:/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d"},
        {"OCL_ICD_FILENAMES", "libnvidia-opencl.so.1"},
    };
    for (size_t i = 0; i < COUNT(lists); i++)
        extend_search_path(environment, lists[i][0], lists[i][1]);
}

void gpu_driver_free(GpuDriver *driver)
{
    replace_text(&driver->version, NULL);
    strings_free(&driver->libraries);
}
