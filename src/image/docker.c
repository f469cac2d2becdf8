// The manifest.json of `docker save`. Its files' names are their digests, where they look like one.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "image/inspect.h"

static json_t *blob_at(const char *path, bool is_named_by_digest)
{
    const char *name = path_name(path);
    AUTO_FREE char *digest = format(DIGEST_PREFIX "%.*s", (int)strcspn(name, "."), name);
    const char *claimed = is_image_digest(name) ? name : is_image_digest(digest) ? digest : NULL;
    return json_pack("{ss ss*}", "path", path, "digest", is_named_by_digest ? claimed : NULL);
}

static json_t *offer_of(const json_t *item)
{
    json_t *layers = json_array();
    AUTO_STRINGS Strings paths = json_to_texts(json_at(item, "Layers"));
    // Other layers are named by ids of many kinds. The configuration has their diff IDs.
    EACH (path, &paths)
        json_array_append_new(layers, blob_at(*path, starts_with(*path, "blobs/")));
    AUTO_STRINGS Strings tags = json_to_texts(json_at(item, "RepoTags"));
    json_t *config = blob_at(json_text_at(item, "Config"), true);
    return json_pack("{so s[O*] so so}", "tags", json_from_texts(&tags), "digests",
                     json_at(config, "digest"), "config", config, "layers", layers);
}

bool docker_list_offers(const ImageSource *source, json_t *offers, Error *error)
{
    AUTO_JSON json_t *blob = blob_at("manifest.json", false);
    AUTO_JSON json_t *manifest = image_source_read(source, blob, NULL, error);
    if (!manifest)
        return false;
    if (!json_is_array(manifest))
        return fail(error, "its manifest.json is not the list that `docker save` writes; with "
                           "skopeo, copy the image to oci:FOLDER");
    EACH_JSON (item, manifest) {
        if (!*json_text_at(item, "Config"))
            return fail(error, "an image in manifest.json has no Config" GET_IT_AGAIN);
        json_array_append_new(offers, offer_of(item));
    }
    return true;
}
