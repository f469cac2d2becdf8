#include "image/export.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "image/configuration.h"
#include "image/layers.h"
#include "image/pour.h"
#include "image/source.h"

#define MEDIA_TYPE(kind) "application/vnd.oci.image." kind

typedef struct {
    Assembly assembly; // its `layers` are descriptors here
    struct archive *writer;
    json_t *paths; // of the layers
    Error *error;
} Export;

static bool refuse_write(Export *export)
{
    return fail(export->error, "cannot write it: %s", strerror(archive_errno(export->writer)));
}

static bool begin_member(Export *export, const char *path, int64_t size)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, S_IFREG | 0644);
    archive_entry_set_size(entry, size);
    int status = archive_write_header(export->writer, entry);
    archive_entry_free(entry);
    return status == ARCHIVE_OK || refuse_write(export);
}

static bool add_bytes(Export *export, const void *bytes, size_t length)
{
    return archive_write_data(export->writer, bytes, length) == (la_ssize_t)length ||
           refuse_write(export);
}

static bool add_text(Export *export, const char *path, const char *text)
{
    return begin_member(export, path, (int64_t)strlen(text)) &&
           add_bytes(export, text, strlen(text));
}

// Takes `document`.
static char *text_of(json_t *document)
{
    AUTO_JSON json_t *own = document;
    return json_dumps(own, JSON_COMPACT);
}

static json_t *descriptor_of(const char *type, const Digest *digest, int64_t size)
{
    return json_pack("{ss ss+ sI}", "mediaType", type, "digest", DIGEST_PREFIX, digest->hex, "size",
                     (json_int_t)size);
}

static char *path_of(const json_t *descriptor)
{
    return format("blobs/sha256/%s", json_text_at(descriptor, "digest") + strlen(DIGEST_PREFIX));
}

// Yields its descriptor, or NULL.
static json_t *add_document(Export *export, const char *type, const char *text)
{
    Digest digest = sha256_bytes(text, strlen(text));
    AUTO_JSON json_t *descriptor = descriptor_of(type, &digest, (int64_t)strlen(text));
    AUTO_FREE char *path = path_of(descriptor);
    return add_text(export, path, text) ? json_incref(descriptor) : NULL;
}

static bool add_spool(Export *export, const char *path, int spool, int64_t size)
{
    static char block[256 * KIB];
    if (!begin_member(export, path, size))
        return false;
    for (off_t at = 0, length; at < size; at += length) {
        if ((length = pread(spool, block, sizeof block, at)) <= 0 || image_interruption)
            return fail_errno(export->error, "cannot read a packed layer");
        if (!add_bytes(export, block, (size_t)length))
            return false;
    }
    return true;
}

static bool add_layer(Export *export, const char *name)
{
    const ImageShelf *shelf = export->assembly.shelf;
    AUTO_FREE char *place = path_join(IMAGE_LAYERS, name);
    AUTO_CLOSE int folder = open_beneath(shelf->folder, place, OPEN_FOLDER);
    if (folder < 0)
        return fail_errno(export->error, "cannot open %s", place);
    Digest digest;
    CellPlan pourer = {&shelf->ids, -1, -1, folder, .work = pour_upper};
    AUTO_CLOSE int spool = spool_poured(&export->assembly, pourer, &digest, export->error);
    if (spool < 0)
        return false;
    int64_t size = lseek(spool, 0, SEEK_END);
    json_t *descriptor = descriptor_of(MEDIA_TYPE("layer.v1.tar"), &digest, size);
    json_array_append_new(export->assembly.layers, descriptor);
    AUTO_FREE char *path = path_of(descriptor);
    json_array_append_new(export->paths, json_string(path));
    return add_spool(export, path, spool, size);
}

static bool add_indexes(Export *export, const char *name, json_t *config, json_t *manifest)
{
    AUTO_FREE char *tag = format("%s%s", name, strchr(path_name(name), ':') ? "" : ":latest");
    AUTO_FREE char *path = path_of(config);
    json_object_set_new(manifest, "annotations",
                        json_pack("{ss}", "org.opencontainers.image.ref.name", tag));
    AUTO_FREE char *index =
        text_of(json_pack("{si s[O]}", "schemaVersion", 2, "manifests", manifest));
    AUTO_FREE char *list = text_of(
        json_pack("[{ss s[s] sO}]", "Config", path, "RepoTags", tag, "Layers", export->paths));
    return add_text(export, "index.json", index) && add_text(export, "manifest.json", list) &&
           add_text(export, "oci-layout", "{\"imageLayoutVersion\":\"1.0.0\"}") &&
           (archive_write_close(export->writer) == ARCHIVE_OK || refuse_write(export));
}

static char *add_image(Export *export, const Image *image)
{
    EACH (layer, &image->layers)
        if (!add_layer(export, *layer))
            return NULL;
    json_t *layers = export->assembly.layers;
    AUTO_FREE char *settings = configuration_make_up(json_at(image->description, "config"), layers);
    AUTO_JSON json_t *config = add_document(export, MEDIA_TYPE("config.v1+json"), settings);
    if (!config)
        return NULL;
    AUTO_FREE char *text =
        text_of(json_pack("{si ss sO sO}", "schemaVersion", 2, "mediaType",
                          MEDIA_TYPE("manifest.v1+json"), "config", config, "layers", layers));
    AUTO_JSON json_t *manifest = add_document(export, MEDIA_TYPE("manifest.v1+json"), text);
    return manifest && add_indexes(export, image->name, config, manifest)
               ? copy_text(json_text_at(config, "digest"))
               : NULL;
}

char *image_export(const ImageShelf *shelf, const char *name, int output, Error *error)
{
    Image image;
    if (!image_open(shelf->state, name, &shelf->ids, &image, error))
        return NULL;
    Export export = {assembly_begin(shelf, INT64_MAX / 2), archive_write_new(), json_array(),
                     error};
    archive_write_set_format_pax_restricted(export.writer);
    char *digest =
        archive_write_open_fd(export.writer, output) == ARCHIVE_OK || refuse_write(&export)
            ? add_image(&export, &image)
            : NULL;
    if (!digest)
        archive_write_fail(export.writer); // or closing would pad it to look whole
    archive_write_free(export.writer);
    json_decref(export.paths);
    assembly_free(&export.assembly);
    image_close(&image);
    return digest;
}
