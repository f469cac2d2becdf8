#include "trial/fittings.h"

#include <string.h>

#include "base/path.h"
#include "base/places.h"

// By name, so that nothing else that lies beside them goes with them.
static Strings own_files(void)
{
    Strings files = {0};
    AUTO_STRINGS Strings helpers = strings_split("cloche-fmu cloche-modbus", " ");
    AUTO_STRINGS Strings plants = strings_split("tanks.fmu following.fmu gymnasium_plant.py", " ");
    EACH (name, &helpers) {
        AUTO_FREE char *path = helper_path(*name);
        strings_take(&files, real_path(path));
    }
    EACH (name, &plants) {
        AUTO_FREE char *in_tree = format("plants/%s", *name);
        AUTO_FREE char *installed = format("../share/cloche/plants/%s", *name);
        AUTO_FREE char *path = shipped_path(in_tree, installed);
        strings_take(&files, real_path(path));
    }
    return files;
}

static void drop_own_files(json_t *shares)
{
    AUTO_STRINGS Strings own = own_files();
    for (size_t i = json_array_size(shares); i--;) {
        AUTO_FREE char *source = share_source(json_string_value(json_array_get(shares, i)));
        if (strings_has(&own, source))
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
