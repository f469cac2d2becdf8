#include "workspace/layer.h"

#include <stdlib.h>
#include <string.h>

#include "record/json.h"

#define LAYER_FILE "layer.json"

bool layer_save(int folder, const Layer *layer, Error *error)
{
    AUTO_JSON json_t *object =
        json_pack("{ss* sI so}", "xattrs", layer->xattr_space, "copied_at",
                  (json_int_t)layer->copied_at, "left_out", json_from_paths(&layer->left_out));
    json_set_exact_text(object, "prefix", layer->prefix);
    return json_save(folder, LAYER_FILE, object, error);
}

bool layer_load(int folder, Layer *layer, Error *error)
{
    AUTO_JSON json_t *object = json_read_object(folder, LAYER_FILE, 256 * MIB, error);
    const char *space = json_text_at(object, "xattrs");
    *layer = (Layer){
        .prefix = json_exact_text(object, "prefix"),
        .xattr_space = !*space                      ? NULL
                       : strcmp(space, "user") == 0 ? "user"
                                                    : "trusted",
        .copied_at = json_number_at(object, "copied_at"),
        .left_out = json_to_paths(json_at(object, "left_out")),
    };
    return object != NULL;
}

void layer_free(Layer *layer)
{
    free(layer->prefix);
    strings_free(&layer->left_out);
}
