// An OCI layout: index.json, the indexes within it, and their manifests.
#include <string.h>

#include "base/text.h"
#include "image/configuration.h"
#include "image/inspect.h"

enum {
    DEEPEST_INDEX = 8,
    MOST_DOCUMENTS = 1024,
};

typedef struct {
    const ImageSource *source;
    json_t *offers;
    Strings *others;
    size_t documents;
} Search;

static json_t *blob_of(const json_t *descriptor, Error *error)
{
    const char *digest = json_text_at(descriptor, "digest");
    if (!is_image_digest(digest)) {
        error_set(error, "'%.140s' is no SHA-256 digest, the only kind that cloche reads", digest);
        return NULL;
    }
    if (!json_is_integer(json_at(descriptor, "size"))) {
        error_set(error, "the size of %s is missing or no whole number" GET_IT_AGAIN, digest);
        return NULL;
    }
    AUTO_FREE char *path = format("blobs/sha256/%s", digest + strlen(DIGEST_PREFIX));
    return json_pack("{ss ss sI}", "path", path, "digest", digest, "size",
                     (json_int_t)json_number_at(descriptor, "size"));
}

static json_t *read_document(Search *search, const json_t *descriptor, Error *error)
{
    if (++search->documents > MOST_DOCUMENTS) {
        error_set(error,
                  "it has more than the limit of %d manifests and configurations; copy out "
                  "the one image with skopeo",
                  MOST_DOCUMENTS);
        return NULL;
    }
    AUTO_JSON json_t *blob = blob_of(descriptor, error);
    return blob ? image_source_read(search->source, blob, NULL, error) : NULL;
}

static bool suits(Search *search, const json_t *platform)
{
    if (!platform || is_own_platform(platform))
        return true;
    AUTO_FREE char *name = platform_name(platform);
    if (!starts_with(name, "unknown/") && !strings_has(search->others, name))
        strings_add(search->others, name);
    return false;
}

// The trail of tags and digests that led here, with this descriptor's added.
static json_t *follow(const json_t *trail, const json_t *descriptor)
{
    static const char *const keys[] = {"io.containerd.image.name",
                                       "org.opencontainers.image.ref.name"};
    json_t *longer = json_deep_copy(trail);
    for (size_t i = 0; i < COUNT(keys); i++) {
        json_t *tag = json_object_get(json_at(descriptor, "annotations"), keys[i]);
        if (json_is_string(tag))
            json_array_append(json_at(longer, "tags"), tag);
    }
    json_array_append(json_at(longer, "digests"), json_at(descriptor, "digest"));
    return longer;
}

static bool add_layers(json_t *offer, const json_t *manifest, Error *error)
{
    json_object_set_new(offer, "layers", json_array());
    EACH_JSON (layer, json_at(manifest, "layers")) {
        if (ends_with(json_text_at(layer, "mediaType"), "+encrypted"))
            return fail(error, "its layers are encrypted; decrypt them with skopeo copy");
        json_t *blob = blob_of(layer, error);
        if (!blob)
            return false;
        json_array_append_new(json_at(offer, "layers"), blob);
    }
    return true;
}

static bool add_manifest(Search *search, const json_t *manifest, const json_t *trail, Error *error)
{
    const json_t *descriptor = json_at(manifest, "config");
    const char *type = json_text_at(descriptor, "mediaType");
    if (*type && !strstr(type, ".image.")) // a signature, a chart or some other artefact
        return true;
    AUTO_JSON json_t *config = read_document(search, descriptor, error);
    if (!config || !suits(search, config))
        return config;
    json_t *offer = follow(trail, descriptor);
    json_array_append_new(search->offers, offer);
    json_object_set_new(offer, "config", blob_of(descriptor, error));
    return add_layers(offer, manifest, error);
}

static bool is_baseline(const json_t *descriptor)
{
    const char *variant = json_text_at(descriptor, "platform.variant");
    return !*variant || strcmp(variant, "v1") == 0 || strcmp(variant, "v8") == 0;
}

static bool has_own_baseline(const json_t *index)
{
    EACH_JSON (descriptor, json_at(index, "manifests"))
        if (is_baseline(descriptor) && is_own_platform(json_at(descriptor, "platform")))
            return true;
    return false;
}

static bool search_index(Search *search, const json_t *index, const json_t *trail, Error *error)
{
    if (json_array_size(json_at(trail, "digests")) > DEEPEST_INDEX)
        return fail(error, "its indexes are nested deeper than the limit of %d", DEEPEST_INDEX);
    bool has_baseline = has_own_baseline(index);
    EACH_JSON (descriptor, json_at(index, "manifests")) {
        if (json_object_get(json_at(descriptor, "annotations"), "vnd.docker.reference.type") ||
            !suits(search, json_at(descriptor, "platform")) ||
            (has_baseline && !is_baseline(descriptor)))
            continue;
        AUTO_JSON json_t *document = read_document(search, descriptor, error);
        AUTO_JSON json_t *longer = follow(trail, descriptor);
        if (!document ||
            !(json_at(document, "manifests") ? search_index(search, document, longer, error)
                                             : add_manifest(search, document, longer, error)))
            return false;
    }
    return true;
}

bool oci_list_offers(const ImageSource *source, json_t *offers, Strings *others, Error *error)
{
    AUTO_JSON json_t *blob = json_pack("{ss}", "path", "index.json");
    AUTO_JSON json_t *index = image_source_read(source, blob, NULL, error);
    AUTO_JSON json_t *trail = json_pack("{s[] s[]}", "tags", "digests");
    return index && search_index(&(Search){source, offers, others}, index, trail, error);
}
