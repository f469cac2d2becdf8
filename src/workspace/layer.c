#include "workspace/layer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/path.h"
#include "record/json.h"

#define LAYER_FILE "layer.json"
#define COPIED_FILE "copied"
#define LARGEST_LIST (1024 * MIB)

static bool save_copied(int folder, const CopiedList *copied, Error *error)
{
    AUTO_BUFFER Buffer list = buffer_with_maximum(LARGEST_LIST);
    EACH (entry, copied)
        buffer_format(&list, "%ju %o %s%c", (uintmax_t)entry->inode, entry->mode, entry->path,
                      '\0');
    return (!list.overflowed && create_file(folder, COPIED_FILE, 0600, list.data, list.length)) ||
           fail_errno(error, "cannot list the copied files");
}

static bool load_copied(int folder, CopiedList *copied, Error *error)
{
    AUTO_BUFFER Buffer list = buffer_with_maximum(LARGEST_LIST);
    if (!read_file(folder, COPIED_FILE, &list, error))
        return false;
    for (size_t at = 0; at < list.length; at += strlen(list.data + at) + 1) {
        Copied *entry = APPEND(copied);
        char *rest;
        entry->inode = strtoumax(list.data + at, &rest, 10);
        entry->mode = (mode_t)strtoul(rest, &rest, 8);
        entry->path = copy_text(rest + (*rest == ' '));
    }
    return true;
}

bool layer_save(int folder, const Layer *layer, Error *error)
{
    AUTO_JSON json_t *object = json_pack("{ss* sI}", "xattrs", layer->xattr_space, "copied_at",
                                         (json_int_t)layer->copied_at);
    json_set_exact_text(object, "prefix", layer->prefix);
    return (layer->xattr_space || save_copied(folder, &layer->copied, error)) &&
           json_save(folder, LAYER_FILE, object, error);
}

bool layer_load(int folder, Layer *layer, Error *error)
{
    AUTO_JSON json_t *object = json_read_object(folder, LAYER_FILE, MIB, error);
    const char *space = json_text_at(object, "xattrs");
    *layer = (Layer){
        .prefix = json_exact_text(object, "prefix"),
        .xattr_space = !*space                      ? NULL
                       : strcmp(space, "user") == 0 ? "user"
                                                    : "trusted",
        .copied_at = json_number_at(object, "copied_at"),
    };
    return object && (layer->xattr_space || load_copied(folder, &layer->copied, error));
}

static int compare_to_path(const void *path, const void *entry)
{
    return path_compare(path, ((const Copied *)entry)->path);
}

const Copied *layer_find_copied(const Layer *layer, const char *path)
{
    const CopiedList *list = &layer->copied;
    return list->count ? bsearch(path_below(layer->prefix, path), list->items, list->count,
                                 sizeof *list->items, compare_to_path)
                       : NULL;
}

void layer_free(Layer *layer)
{
    free(layer->prefix);
    EACH (entry, &layer->copied)
        free(entry->path);
    free(layer->copied.items);
}
