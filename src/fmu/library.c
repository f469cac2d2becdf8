#include "fmu/library.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

// FMI 3 names the processor. FMI 2 gives only its width, though some tools use the newer names.
#define OLD_PLATFORM (sizeof(void *) == 8 ? "linux64" : "linux32")
#define PLATFORM FMI_ARCHITECTURE "-linux"

typedef struct {
    void *handle;
    int major;
    Error *error;
} Loader;

static bool fail_for_platform(const Description *description, const char *folder, Error *error)
{
    AUTO_FREE char *binaries = format("%s/binaries", folder);
    AUTO_STRINGS Strings platforms = {0};
    list_folder(AT_FDCWD, binaries, &platforms);
    AUTO_FREE char *list = strings_join(&platforms, ", ");
    return fail(error,
                "has no binaries/%s/%.100s.so for this machine (its platforms: %.300s); export it "
                "for Linux, or compile it from its sources",
                description->major == 2 ? OLD_PLATFORM : PLATFORM, description->identifier,
                *list ? list : "none");
}

static void *open_binary(const Description *description, const char *folder, Error *error)
{
    const char *platforms[] = {PLATFORM, OLD_PLATFORM};
    for (size_t i = 0; i < COUNT(platforms); i++) {
        AUTO_FREE char *path =
            format("%s/binaries/%s/%s.so", folder, platforms[i], description->identifier);
        if (access(path, F_OK) != 0)
            continue;
        void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        const char *why = handle ? NULL : dlerror();
        if (why)
            error_set(error,
                      "its binary does not load (%.400s); build it for this machine, or give the "
                      "plant the libraries that it needs with `ro` and `env`",
                      starts_with(why, folder) ? why + strlen(folder) + 1 : why);
        return handle;
    }
    fail_for_platform(description, folder, error);
    return NULL;
}

// `slot` is the address of a pointer to a function.
static bool find(const Loader *loader, void *slot, const char *verb, const char *type)
{
    AUTO_FREE char *name = format("fmi%d%s%s", loader->major, verb, type);
    void *function = dlsym(loader->handle, name);
    memcpy(slot, &function, sizeof function);
    return function;
}

static bool need(const Loader *loader, void *slot, const char *name)
{
    return find(loader, slot, name, "") ||
           fail(loader->error, "its binary has no fmi%d%s; export it for co-simulation",
                loader->major, name);
}

static bool find_in_2(const Loader *loader, Library *library)
{
    find(loader, &library->fmi2.get_boolean_status, "GetBooleanStatus", "");
    return need(loader, &library->fmi2.instantiate, "Instantiate") &&
           need(loader, &library->fmi2.set_up, "SetupExperiment") &&
           need(loader, &library->fmi2.enter_initialization, "EnterInitializationMode") &&
           need(loader, &library->fmi2.step, "DoStep");
}

static bool find_in_3(const Loader *loader, Library *library)
{
    return need(loader, &library->fmi3.instantiate, "InstantiateCoSimulation") &&
           need(loader, &library->fmi3.enter_initialization, "EnterInitializationMode") &&
           need(loader, &library->fmi3.step, "DoStep");
}

bool library_load(Library *library, const Description *description, const char *folder,
                  Error *error)
{
    Loader loader = {open_binary(description, folder, error), description->major, error};
    if (!loader.handle)
        return false;
    for (Type type = 0; type < TYPE_OTHER; type++) {
        const char *name = type_name(type, loader.major);
        if (name) {
            find(&loader, &library->get[type], "Get", name);
            find(&loader, &library->set[type], "Set", name);
        }
    }
    return (loader.major == 2 ? find_in_2(&loader, library) : find_in_3(&loader, library)) &&
           need(&loader, &library->exit_initialization, "ExitInitializationMode") &&
           need(&loader, &library->terminate, "Terminate") &&
           need(&loader, &library->free_instance, "FreeInstance");
}
