#include "trial/fittings.h"

#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/places.h"

// As a simulation shares it.
static void add_fitting(Strings *shares, const char *path)
{
    struct stat status;
    AUTO_FREE char *real = real_path(path);
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        strings_take(shares, format("%s:/opt/cloche/%s", real, path_name(path)));
}

// By name, so that nothing else that lies beside them goes with them.
static Strings own_files(void)
{
    Strings files = {0};
    AUTO_STRINGS Strings helpers = strings_split("cloche-fmu cloche-modbus", " ");
    AUTO_STRINGS Strings plants = strings_split("tanks.fmu following.fmu gymnasium_plant.py", " ");
    EACH (name, &helpers) {
        AUTO_FREE char *path = helper_path(*name);
        add_fitting(&files, path);
    }
    EACH (name, &plants) {
        AUTO_FREE char *in_tree = format("plants/%s", *name);
        AUTO_FREE char *installed = format("../share/cloche/plants/%s", *name);
        AUTO_FREE char *path = shipped_path(in_tree, installed);
        add_fitting(&files, path);
    }
    return files;
}

static void drop_own_files(json_t *shares)
{
    AUTO_STRINGS Strings own = own_files();
    for (size_t i = json_array_size(shares); i--;) {
        const char *share = json_string_value(json_array_get(shares, i)),
                   *place = strrchr(share, ':');
        AUTO_FREE char *source = share_source(share);
        AUTO_FREE char *inside = path_absolute("/", place ? place + 1 : share);
        AUTO_FREE char *whole = format("%s:%s", source, inside);
        if (strings_has(&own, whole))
            json_array_remove(shares, i);
    }
}

json_t *form_without_fittings(const Policy *policy)
{
    json_t *form = ceiling_form(policy);
    drop_own_files(json_at(form, "ro"));
    for (size_t i = policy->env.count; i--;)
        if (strcmp(policy->env.items[i], "PYTHONUNBUFFERED=1") == 0)
            json_array_remove(json_at(form, "env"), i);
    return form;
}
