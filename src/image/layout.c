#include "image/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/isolation.h"

char *image_settled_name(const char *name, Error *error)
{
    AUTO_FREE char *lower = copy_text(name);
    if (!check_image_name(&lower, error))
        return NULL;
    while (ends_with(lower, ":latest"))
        *strrchr(lower, ':') = '\0';
    return copy_text(lower);
}

static void replace_letter(char *text, char old, char new)
{
    while ((text = strchr(text, old)))
        *text = new;
}

char *image_file_of(const char *settled_name)
{
    char *path = format(IMAGE_NAMES "/%s.json", settled_name);
    replace_letter(path + sizeof IMAGE_NAMES, '/', '+');
    return path;
}

char *image_ids_text(const IdRange *ids)
{
    return ids->count == 1 ? format("%u:%u", ids->root_uid, ids->root_gid)
                           : format("%u:%u,%u:%u+%u", ids->root_uid, ids->root_gid, ids->first_uid,
                                    ids->first_gid, ids->count - 1);
}

bool is_layer_name(const char *name)
{
    return strlen(name) == LAYER_NAME_LENGTH && !name[strspn(name, "0123456789abcdef")];
}

Strings image_list_names(const State *state)
{
    AUTO_STRINGS Strings files = {0};
    Strings names = {0};
    list_folder(state->root, IMAGES_FOLDER "/" IMAGE_NAMES, &files);
    EACH (file, &files) {
        if (!ends_with(*file, ".json"))
            continue;
        replace_letter(*file, '+', '/');
        *strrchr(*file, '.') = '\0';
        strings_add(&names, *file);
    }
    strings_sort(&names);
    return names;
}

static void explain_missing(const State *state, const char *name, Error *error)
{
    AUTO_STRINGS Strings names = image_list_names(state);
    AUTO_FREE char *tagged = format("%s:", name);
    const char *nearest = nearest_word(name, &names, true);
    EACH (other, &names)
        nearest = starts_with(*other, tagged) ? *other : nearest;
    if (nearest)
        error_set(error, "there is no image '%s'; did you mean '%s'?", name, nearest);
    else
        error_set(error,
                  "there is no image '%s'; `cloche image ls` lists them, and `cloche image import` "
                  "or `cloche image pull` adds one",
                  name);
    error->code = ENOENT;
}

static bool is_whole(const json_t *description)
{
    const json_t *stack = json_at(description, "stack");
    EACH_JSON (folder, stack)
        if (!json_is_string(folder) || !is_layer_name(json_string_value(folder)))
            return false;
    return json_number_at(description, "format") == IMAGE_FORMAT && json_array_size(stack) &&
           json_array_size(stack) <= MOST_IMAGE_LAYERS;
}

json_t *image_read_description(const State *state, const char *settled_name, Error *error)
{
    AUTO_FREE char *file = image_file_of(settled_name);
    AUTO_FREE char *path = format(IMAGES_FOLDER "/%s", file);
    AUTO_JSON json_t *description = json_read_object(state->root, path, LARGEST_DESCRIPTION, error);
    if (is_whole(description))
        return json_incref(description);
    if (faccessat(state->root, path, F_OK, 0) < 0 && errno == ENOENT)
        explain_missing(state, settled_name, error);
    else if (json_number_at(description, "format") > IMAGE_FORMAT)
        error_set(error,
                  "the image '%s' was stored by a newer cloche; use that, or remove the image",
                  settled_name);
    else
        error_set(error, "%s/%s is damaged; run `cloche image rm %s`, and import it again",
                  state->root_path, path, settled_name);
    return NULL;
}

bool image_lock_folder(int lock, const char *name, short type)
{
    AUTO_FREE char *start = format("%.15s", name);
    // Byte 0 is the whole store's.
    struct flock range = {.l_type = type, .l_start = 1 + strtoll(start, NULL, 16), .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(lock, type == F_RDLCK ? F_OFD_SETLKW : F_OFD_SETLK, &range)) ==
           0;
}
