#include "image/import.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "image/configuration.h"
#include "image/inspect.h"
#include "image/layers.h"
#include "image/pour.h"
#include "jail/identity.h"

#define MOST_SAVED_BYTES (INT64_C(128) << 30)
#define ALWAYS_ALLOWED_BYTES (INT64_C(1) << 30)

enum {
    MOST_EXPANSION = 200
};

typedef struct {
    const ImportOptions *options;
    Assembly assembly;
    char *path; // absolute; NULL for stdin
    char *name;
    const IdRange *reader_ids;
    int file, folder; // one of them is open
    json_t *offer;    // what a cell found
    Strings digests;  // of what led to the image: its file, indexes and manifest
} Import;

static CellPlan reader(const Import *import, CellWork *work, const void *context)
{
    return (CellPlan){import->reader_ids, import->file, -1, import->folder, .work = work, context};
}

static bool take_folder(Import *import, Error *error)
{
    const State *state = import->assembly.shelf->state;
    import->folder = take_fd(&import->file);
    // It is read with the caller's own authority, and its owners keep their numbers.
    if (identity_is_root())
        import->reader_ids = NULL;
    return (!path_below(import->path, state->root_path) &&
            !path_below(import->path, state->key_path)) ||
           fail(error,
                "it holds cloche's state folder or signing key; import a folder that does not");
}

static bool replace_file_with(Import *import, int spool)
{
    close_fd(&import->file);
    import->file = spool;
    return spool >= 0;
}

// A pipe cannot be read twice, and a file with a pinned digest must not change once it is hashed.
static bool open_source(Import *import, const char *path, Error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    AUTO_FREE char *absolute = expand_path(path);
    import->path = is_stdin ? NULL : real_path(absolute);
    import->file = is_stdin ? dup(STDIN_FILENO) : open(absolute, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (import->file < 0 || fstat(import->file, &status) < 0) {
        error_set_errno(error, "cannot read it");
        AUTO_FREE char *nearest = nearest_path(absolute);
        return nearest
                   ? fail_with_remedy(error, "; did you mean %s?", nearest)
                   : fail_with_remedy(error, "; for a registry's image, use `cloche image pull`");
    }
    if (S_ISDIR(status.st_mode) && !is_stdin)
        return take_folder(import, error);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return fail(error, "it is a terminal or device; give an archive or a folder");
    if (S_ISREG(status.st_mode) && !is_stdin && !import->options->digest)
        return true;
    Digest digest;
    if (!replace_file_with(import, spool_stream(&import->assembly, import->file, &digest, error)))
        return false;
    strings_take(&import->digests, format(DIGEST_PREFIX "%s", digest.hex));
    return true;
}

// No real image expands this much, so a small bomb is refused long before the general limit.
static void limit_expansion(Import *import, int64_t packed)
{
    if (!import->options->is_limit_chosen && packed < import->assembly.most_bytes / MOST_EXPANSION)
        import->assembly.most_bytes = packed > ALWAYS_ALLOWED_BYTES / MOST_EXPANSION
                                          ? packed * MOST_EXPANSION
                                          : ALWAYS_ALLOWED_BYTES;
}

static bool is_kind(const Import *import, const char *kind)
{
    return strcmp(json_text_at(import->offer, "kind"), kind) == 0;
}

static bool inspect(Import *import, Error *error)
{
    const ImportOptions *options = import->options;
    if (import->file >= 0)
        limit_expansion(import, lseek(import->file, 0, SEEK_END));
    int64_t room = shelf_room(import->assembly.shelf), most = import->assembly.most_bytes;
    ImageWish wish = {options->tag, options->name, options->digest, room < most ? room : most};
    for (int round = 0; round < 2; round++) {
        CellPlan plan = reader(import, image_inspect, &wish);
        json_decref(import->offer);
        import->offer = cell_run(&plan, error);
        if (!is_kind(import, "compressed"))
            return import->offer;
        if (!replace_file_with(import,
                               spool_poured(&import->assembly, reader(import, pour_blob, NULL),
                                            &(Digest){0}, error)))
            return false;
    }
    return fail(error, "it is compressed more than once; expand it first");
}

static char *stem_of(const char *path)
{
    static const char *const endings[] = {".gz",  ".zst",  ".zstd", ".xz",   ".bz2", ".tgz",
                                          ".txz", ".tzst", ".tbz",  ".tbz2", ".tar", ".oci"};
    char *stem = copy_text(path_name(path));
    for (char *letter = stem; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) || strchr("_.:", *letter)
                      ? (char)tolower((unsigned char)*letter)
                      : '-';
    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(stem, endings[i]))
            *strrchr(stem, '.') = '\0';
    return stem;
}

// A layout's tag is often only the part after the colon.
static bool choose_name(Import *import, Error *error)
{
    const char *tag = json_string_value(json_at(import->offer, "tag"));
    AUTO_FREE char *stem =
        import->path && !starts_with(import->path, "/proc/") ? stem_of(import->path) : NULL;
    AUTO_FREE char *name = tag && strpbrk(tag, ":/") ? image_name_from_tag(tag)
                           : !stem                   ? copy_text("")
                           : tag                     ? format("%s:%s", stem, tag)
                                                     : copy_text(stem);
    import->name = image_settled_name(name, error);
    return import->name || fail(error, "it suggests no usable name; add one after it");
}

static bool check_pin(const Import *import, const char *digest, Error *error)
{
    const char *pin = import->options->digest;
    AUTO_FREE char *others = strings_join(&import->digests, ", ");
    return !pin || strcmp(pin, digest) == 0 || strings_has(&import->digests, pin) ||
           fail(error,
                "it has the digest %s%s%.400s%s, and not the expected %s; check where it came from",
                digest, *others ? " (by way of " : "", others, *others ? ")" : "", pin);
}

static char *digest_of(const char *config)
{
    return format(DIGEST_PREFIX "%s", sha256_bytes(config, strlen(config)).hex);
}

// Takes `settings` and `source`.
static json_t *describe(const Assembly *assembly, const char *name, const char *digest,
                        json_t *settings, json_t *source)
{
    AUTO_FREE char *ids = image_ids_text(&assembly->shelf->ids);
    return json_pack(
        "{si ss ss ss ss sI so so sO so ss}", "format", IMAGE_FORMAT, "name", name, "digest",
        digest, "architecture", OWN_ARCHITECTURE, "stored", timestamp(wall_now()).text, "bytes",
        (json_int_t)assembly_total(assembly, "bytes"), "source", source, "config", settings,
        "layers", assembly->layers, "stack", json_from_texts(&assembly->stack), "ids", ids);
}

// Takes `description`.
static json_t *keep(const Assembly *assembly, json_t *description, bool replaces, Error *error)
{
    AUTO_JSON json_t *own = description;
    if (image_interruption || !shelf_keep_image(assembly->shelf, own, replaces, error))
        return NULL;
    json_object_set(own, "notes", assembly->notes);
    json_object_set_new(own, "shared_layers", json_integer((json_int_t)assembly->shared));
    return json_incref(own);
}

static json_t *finish(Import *import, const char *digest, const json_t *config, Error *error)
{
    const char *pulled = import->options->pulled;
    AUTO_FREE char *kind = format("%.16s", pulled ? "pull" : json_text_at(import->offer, "kind"));
    json_t *source = json_pack("{so so so}", "kind", json_text(kind), "from",
                               json_text(pulled         ? pulled
                                         : import->path ? import->path
                                                        : "-"),
                               "digests", json_from_texts(&import->digests));
    json_t *description =
        describe(&import->assembly, import->name, digest, configuration_settings(config), source);
    return keep(&import->assembly, description, import->options->replaces, error);
}

static json_t *import_root(Import *import, Error *error)
{
    Assembly *assembly = &import->assembly;
    if (!assembly_add(assembly, reader(import, import->folder < 0 ? pour_blob : pour_folder, NULL),
                      NULL, error))
        return NULL;
    AUTO_FREE char *config = configuration_make_up(NULL, assembly->layers);
    AUTO_FREE char *digest = digest_of(config);
    AUTO_FREE char *architecture = text_for_terminal(assembly->architecture);
    AUTO_FREE char *platform = format("linux/%s", architecture);
    bool ok = (assembly_total(assembly, "bytes") ||
               fail(error, "it holds no files; give a root file system or an image")) &&
              (!*architecture || strcmp(architecture, OWN_ARCHITECTURE) == 0 ||
               refuse_platform(platform, error)) &&
              check_pin(import, digest, error);
    return ok ? finish(import, digest, NULL, error) : NULL;
}

static bool add_layers(Import *import, const json_t *config, Error *error)
{
    const json_t *blobs = json_at(import->offer, "layers");
    int64_t packed = 0;
    EACH_JSON (blob, blobs) {
        int64_t size = json_number_at(blob, "size");
        packed += size > 0 && size < DEFAULT_IMAGE_BYTES ? size : DEFAULT_IMAGE_BYTES;
    }
    limit_expansion(import, packed);
    EACH_JSON (blob, blobs) {
        const json_t *diff_id = json_array_get(json_at(config, "rootfs.diff_ids"), blob_at);
        if (!assembly_add(&import->assembly, reader(import, pour_blob, blob),
                          json_string_value(diff_id), error))
            return fail_within(error, "layer %zu of %zu", blob_at + 1, json_array_size(blobs));
    }
    return true;
}

// The digest, and the diff IDs under it, come from the configuration's bytes and no cell's word.
static json_t *import_layered(Import *import, Error *error)
{
    const char *text = json_text_at(import->offer, "config");
    AUTO_FREE char *digest = digest_of(text);
    AUTO_JSON json_t *config = json_parse_object(text, strnlen(text, LARGEST_DOCUMENT));
    AUTO_STRINGS Strings trail = json_to_texts(json_at(import->offer, "digests"));
    EACH (step, &trail)
        if (is_image_digest(*step) && strcmp(*step, digest) != 0)
            strings_add(&import->digests, *step);
    bool ok =
        (config || fail(error, "its configuration is no plain JSON object" GET_IT_AGAIN)) &&
        configuration_check(config, json_array_size(json_at(import->offer, "layers")), error) &&
        check_pin(import, digest, error) &&
        (import->options->replaces ||
         shelf_check_name(import->assembly.shelf, import->name, digest, error)) &&
        add_layers(import, config, error);
    return ok ? finish(import, digest, config, error) : NULL;
}

json_t *image_import(const ImageShelf *shelf, const char *path, const ImportOptions *options,
                     Error *error)
{
    Import import = {options, assembly_begin(shelf, options->most_bytes), .reader_ids = &shelf->ids,
                     -1, -1};
    json_t *description = NULL;
    if ((!options->name || (import.name = image_settled_name(options->name, error))) &&
        open_source(&import, path, error) && inspect(&import, error) &&
        (import.name || choose_name(&import, error)))
        description =
            (json_at(import.offer, "config") ? import_layered : import_root)(&import, error);
    assembly_free(&import.assembly);
    free(import.path);
    free(import.name);
    close_fd(&import.file);
    close_fd(&import.folder);
    json_decref(import.offer);
    strings_free(&import.digests);
    return description;
}

static json_t *stack_upper(Assembly *assembly, const json_t *order, const char *name, int upper,
                           Error *error)
{
    const json_t *base = json_at(order, "base");
    json_array_extend(assembly->layers, json_at(base, "layers"));
    assembly->stack = json_to_texts(json_at(base, "stack"));
    EACH (folder, &assembly->stack) // the run holds them too, but it may die first
        image_lock_folder(assembly->shelf->lock, *folder, F_RDLCK);
    CellPlan pourer = {&assembly->shelf->ids, -1, -1, upper, .work = pour_upper};
    if (!assembly_add(assembly, pourer, NULL, error))
        return NULL;
    AUTO_FREE char *config = configuration_make_up(json_at(base, "config"), assembly->layers);
    AUTO_FREE char *digest = digest_of(config);
    json_t *source =
        json_pack("{ss ss s{ss ss}}", "kind", "run", "from", json_text_at(order, "run"), "base",
                  "name", json_text_at(base, "name"), "digest", json_text_at(base, "digest"));
    return keep(assembly, describe(assembly, name, digest, configuration_settings(base), source),
                false, error);
}

json_t *image_import_upper(const ImageShelf *shelf, const json_t *order, int upper, Error *error)
{
    AUTO_FREE char *name = image_settled_name(json_text_at(order, "name"), error);
    if (!name || !image_check_new_name(shelf->state, name, error))
        return NULL;
    Assembly assembly = assembly_begin(shelf, MOST_SAVED_BYTES);
    json_t *description = stack_upper(&assembly, order, name, upper, error);
    assembly_free(&assembly);
    return description;
}
