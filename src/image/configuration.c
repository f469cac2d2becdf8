#include "image/configuration.h"

#include <elf.h>
#include <string.h>

#include "image/source.h"
#include "image/store.h"

static const char *const list_settings[] = {"Env", "Entrypoint", "Cmd"};
static const char *const text_settings[] = {"User", "WorkingDir"};

bool is_own_platform(const json_t *platform)
{
    const char *architecture = json_text_at(platform, "architecture");
    architecture = strcasecmp(architecture, "x86_64") == 0    ? "amd64"
                   : strcasecmp(architecture, "aarch64") == 0 ? "arm64"
                                                              : architecture;
    return strcasecmp(json_text_at(platform, "os"), "linux") == 0 &&
           strcasecmp(architecture, OWN_ARCHITECTURE) == 0;
}

char *platform_name(const json_t *platform)
{
    const char *system = json_text_at(platform, "os");
    const char *architecture = json_text_at(platform, "architecture");
    return format("%.30s/%.30s", *system ? system : "?", *architecture ? architecture : "?");
}

bool refuse_platform(const char *platforms, Error *error)
{
    return fail(error,
                "it is for %.500s, the wrong system or architecture; get the image for "
                "linux/" OWN_ARCHITECTURE,
                platforms);
}

const char *elf_architecture(const void *start, size_t length)
{
    static const struct {
        unsigned machine;
        const char *name;
    } known[] = {{EM_X86_64, "amd64"}, {EM_AARCH64, "arm64"}, {EM_386, "386"},
                 {EM_ARM, "arm"},      {EM_RISCV, "riscv64"}, {EM_PPC64, "ppc64"},
                 {EM_S390, "s390x"},   {EM_MIPS, "mips"}};
    const unsigned char *bytes = start;
    if (length < sizeof(Elf32_Ehdr) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return NULL;
    const unsigned char *field = bytes + offsetof(Elf32_Ehdr, e_machine);
    bool is_big = bytes[EI_DATA] == ELFDATA2MSB;
    unsigned machine = field[is_big] | (unsigned)field[!is_big] << 8;
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].machine == machine)
            return known[i].name;
    return "other";
}

static bool check_settings(const json_t *settings, Error *error)
{
    for (size_t i = 0; i < COUNT(list_settings); i++) {
        const json_t *list = json_at(settings, list_settings[i]);
        AUTO_STRINGS Strings texts = json_to_texts(list);
        if (list && !json_is_null(list) &&
            (!json_is_array(list) || texts.count != json_array_size(list)))
            return fail(error, "its %s is no list of texts; build the image again",
                        list_settings[i]);
    }
    for (size_t i = 0; i < COUNT(text_settings); i++) {
        const json_t *text = json_at(settings, text_settings[i]);
        if (text && !json_is_null(text) && !json_is_string(text))
            return fail(error, "its %s is no text; build the image again", text_settings[i]);
    }
    return true;
}

bool configuration_check(const json_t *config, size_t layers, Error *error)
{
    AUTO_FREE char *platform = platform_name(config);
    if (!is_own_platform(config))
        return refuse_platform(platform, error);
    if (!layers || layers > MOST_IMAGE_LAYERS)
        return fail(error, "it has %zu layers, and an image needs from 1 to %d%s", layers,
                    MOST_IMAGE_LAYERS, layers ? "; flatten it, as `docker export` does" : "");
    const json_t *diff_ids = json_at(config, "rootfs.diff_ids");
    if (json_array_size(diff_ids) != layers)
        return fail(error, "its manifest lists %zu layers, and its configuration %zu" GET_IT_AGAIN,
                    layers, json_array_size(diff_ids));
    EACH_JSON (diff_id, diff_ids)
        if (!json_is_string(diff_id) || !is_image_digest(json_string_value(diff_id)))
            return fail(error, "a diff ID in its configuration is no SHA-256 digest" GET_IT_AGAIN);
    return check_settings(json_at(config, "config"), error);
}

json_t *configuration_settings(const json_t *config)
{
    json_t *all = json_at(config, "config"), *kept = json_object();
    for (size_t i = 0; i < COUNT(list_settings); i++)
        if (json_array_size(json_at(all, list_settings[i])))
            json_object_set(kept, list_settings[i], json_at(all, list_settings[i]));
    for (size_t i = 0; i < COUNT(text_settings); i++)
        if (*json_text_at(all, text_settings[i]))
            json_object_set(kept, text_settings[i], json_at(all, text_settings[i]));
    return kept;
}

char *configuration_make_up(const json_t *settings, const json_t *layers)
{
    json_t *diff_ids = json_array();
    EACH_JSON (layer, layers)
        json_array_append(diff_ids, json_at(layer, "digest"));
    AUTO_JSON json_t *config =
        json_pack("{ss ss so s{ss so}}", "architecture", OWN_ARCHITECTURE, "os", "linux", "config",
                  settings ? json_deep_copy(settings) : json_object(), "rootfs", "type", "layers",
                  "diff_ids", diff_ids);
    return json_dumps(config, JSON_COMPACT | JSON_SORT_KEYS);
}
