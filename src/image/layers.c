#include "image/layers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "image/place.h"
#include "image/source.h"

Assembly assembly_begin(const ImageShelf *shelf, int64_t most_bytes)
{
    digest_preload();
    return (Assembly){shelf, most_bytes, json_array(), .notes = json_object(), copy_text("")};
}

void assembly_free(Assembly *assembly)
{
    json_decref(assembly->layers);
    json_decref(assembly->notes);
    strings_free(&assembly->stack);
    free(assembly->architecture);
}

int64_t assembly_total(const Assembly *assembly, const char *key)
{
    int64_t total = 0;
    EACH_JSON (layer, assembly->layers)
        total += json_number_at(layer, key);
    return total;
}

// `to` may be -1. A reader that has gone sets error->code to EPIPE.
static bool pump(int from, int to, int64_t most, Digest *digest, Error *error)
{
    static char block[256 * KIB];
    Sha256 hash;
    sha256_begin(&hash);
    for (ssize_t length = 0; image_interruption || (length = read(from, block, sizeof block));) {
        if (image_interruption || length < 0)
            return fail_errno(error, "cannot read it");
        if ((most -= length) < 0)
            return fail(error, "it is larger than the limit, or than the disk has room for; if you "
                               "trust it, raise --max-size");
        sha256_add(&hash, block, (size_t)length);
        if (to >= 0 && !write_all(to, block, (size_t)length))
            return fail_errno(error, "cannot write to the store");
    }
    *digest = sha256_end(&hash);
    return true;
}

static bool open_pipe(int *reading, int *writing, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, (int)MIB);
    *reading = ends[0];
    *writing = ends[1];
    return true;
}

// The pourer's answer.
static json_t *pour(CellPlan plan, int to, int64_t most, Digest *digest, Error *error)
{
    AUTO_CLOSE int stream = -1;
    Cell cell = {0};
    bool ok = open_pipe(&stream, &plan.output, error) && cell_start(&plan, &cell, error);
    close_fd(&plan.output);
    if (ok && pump(stream, to, most, digest, error))
        return cell_finish(&cell, error);
    cell_abandon(&cell);
    return NULL;
}

// With the tar format's headers and padding.
static int64_t longest_stream(const Assembly *assembly)
{
    return assembly->most_bytes + assembly->most_bytes / 4 + (int64_t)MIB;
}

static int open_spool(const Assembly *assembly, int64_t *most, Error *error)
{
    int64_t room = shelf_room(assembly->shelf);
    *most = room < longest_stream(assembly) ? room : longest_stream(assembly);
    AUTO_FREE char *work = shelf_make_work(assembly->shelf, error);
    if (!work)
        return -1;
    AUTO_FREE char *path = path_join(work, "spool");
    int fd = open_beneath(assembly->shelf->folder, path, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        error_set_errno(error, "cannot write to the store");
    unlinkat(assembly->shelf->folder, path, 0);
    return fd;
}

int spool_stream(const Assembly *assembly, int stream, Digest *digest, Error *error)
{
    int64_t most;
    AUTO_CLOSE int spool = open_spool(assembly, &most, error);
    return spool >= 0 && pump(stream, spool, most, digest, error) ? take_fd(&spool) : -1;
}

int spool_poured(const Assembly *assembly, CellPlan pourer, Digest *digest, Error *error)
{
    int64_t most;
    AUTO_CLOSE int spool = open_spool(assembly, &most, error);
    AUTO_JSON json_t *answer = spool < 0 ? NULL : pour(pourer, spool, most, digest, error);
    return answer ? take_fd(&spool) : -1;
}

// A layer that leans on those below it is shared only on top of the same ones.
static Digest layer_key(const Assembly *assembly, const char *hex, bool leans)
{
    AUTO_FREE char *ids = image_ids_text(&assembly->shelf->ids);
    AUTO_FREE char *below = strings_join(&assembly->stack, ":");
    AUTO_FREE char *text = format("%s %s %s", ids, hex, leans ? below : "alone");
    return sha256_bytes(text, strlen(text));
}

static bool check_diff_id(const char *listed, const Digest *found, Error *error)
{
    return !listed || ends_with(listed, found->hex) ||
           fail(error,
                "its contents have the wrong digest, " DIGEST_PREFIX "%s, where the "
                "configuration lists the diff ID %s" GET_IT_AGAIN,
                found->hex, listed);
}

static void add_notes(Assembly *assembly, json_t *notes)
{
    const char *kind;
    json_t *note;
    json_object_foreach (notes, kind, note) {
        const json_t *earlier = json_object_get(assembly->notes, kind);
        AUTO_FREE char *first = format("%.300s", json_text_at(earlier ? earlier : note, "first"));
        json_int_t count =
            json_number_at(earlier, "count") + (int32_t)json_number_at(note, "count");
        json_object_set_new(assembly->notes, kind,
                            json_pack("{sI so}", "count", count, "first", json_text(first)));
    }
}

static bool start_unpacker(const Assembly *assembly, const char *work, int *feed, Cell *cell,
                           Error *error)
{
    const ImageShelf *shelf = assembly->shelf;
    UnpackLimits limits = {
        assembly->most_bytes - assembly_total(assembly, "bytes"), shelf_room(shelf),
        MOST_IMAGE_ENTRIES - assembly_total(assembly, "entries"), shelf->ids.count == 1};
    if (fchownat(shelf->folder, work, shelf->ids.root_uid, shelf->ids.root_gid, 0) < 0)
        return fail_errno(error, "cannot hand a folder to the image's root");
    AUTO_STRINGS Strings lowers = {0};
    EACH (folder, &assembly->stack)
        strings_take(&lowers, path_join(IMAGE_LAYERS, *folder));
    AUTO_CLOSE int input = -1;
    return open_pipe(&input, feed, error) &&
           cell_start(&(CellPlan){&shelf->ids, input, -1, shelf->folder, work, lowers, unpack_layer,
                                  &limits},
                      cell, error);
}

// The unpacker's answer. Whichever cell failed first has the true cause.
static json_t *unpack(Assembly *assembly, CellPlan pourer, const char *work, Digest *digest,
                      Error *error)
{
    AUTO_CLOSE int feed = -1;
    Cell unpacker;
    if (!start_unpacker(assembly, work, &feed, &unpacker, error))
        return NULL;
    AUTO_JSON json_t *poured = pour(pourer, feed, longest_stream(assembly), digest, error);
    close_fd(&feed);
    if (!poured && error->code != EPIPE) {
        cell_abandon(&unpacker);
        return NULL;
    }
    AUTO_JSON json_t *answer = cell_finish(&unpacker, error);
    add_notes(assembly, json_at(poured, "notes"));
    add_notes(assembly, json_at(answer, "notes"));
    return poured ? json_incref(answer) : NULL;
}

static json_int_t count_at(const json_t *answer, const char *key, int64_t most)
{
    int64_t count = json_number_at(answer, key);
    return count < 0 || count > most ? most : count;
}

static json_t *store_layer(Assembly *assembly, CellPlan pourer, const char *diff_id, Error *error)
{
    Digest digest;
    AUTO_FREE char *work = shelf_make_work(assembly->shelf, error);
    AUTO_JSON json_t *answer = work ? unpack(assembly, pourer, work, &digest, error) : NULL;
    if (!answer || !check_diff_id(diff_id, &digest, error))
        return NULL;
    Digest key = layer_key(assembly, digest.hex, json_is_true(json_at(answer, "leans")));
    AUTO_JSON json_t *present = shelf_find_layer(assembly->shelf, key.hex);
    assembly->shared += present != NULL;
    AUTO_FREE char *architecture = format("%.16s", json_text_at(answer, "architecture"));
    AUTO_JSON json_t *facts = json_pack(
        "{si ss ss+ sI sI sb so}", "format", IMAGE_FORMAT, "key", key.hex, "digest", DIGEST_PREFIX,
        digest.hex, "bytes", count_at(answer, "bytes", assembly->most_bytes), "entries",
        count_at(answer, "entries", MOST_IMAGE_ENTRIES), "hides_lowers",
        json_is_true(json_at(answer, "hides_lowers")), "architecture", json_text(architecture));
    return shelf_keep_layer(assembly->shelf, work, facts, error) ? json_incref(facts) : NULL;
}

// A stored layer is not unpacked again, but a source that lies about it is still refused.
static json_t *get_layer(Assembly *assembly, CellPlan pourer, const char *diff_id, Error *error)
{
    AUTO_JSON json_t *facts = NULL;
    for (int leans = 0; diff_id && !facts && leans < 2; leans++)
        facts = shelf_find_layer(assembly->shelf,
                                 layer_key(assembly, diff_id + strlen(DIGEST_PREFIX), leans).hex);
    if (!facts)
        return store_layer(assembly, pourer, diff_id, error);
    Digest digest;
    AUTO_JSON json_t *poured = pour(pourer, -1, longest_stream(assembly), &digest, error);
    assembly->shared++;
    return poured && check_diff_id(diff_id, &digest, error) ? json_incref(facts) : NULL;
}

bool assembly_add(Assembly *assembly, CellPlan pourer, const char *diff_id, Error *error)
{
    AUTO_JSON json_t *facts = get_layer(assembly, pourer, diff_id, error);
    if (!facts)
        return false;
    AUTO_FREE char *folder = format("%.*s", LAYER_NAME_LENGTH, json_text_at(facts, "key"));
    // An overlay takes no folder twice, and the higher copy covers all of the lower.
    Strings stack = {0};
    EACH (below, &assembly->stack)
        if (!json_is_true(json_at(facts, "hides_lowers")) && strcmp(*below, folder) != 0)
            strings_add(&stack, *below);
    strings_add(&stack, folder);
    strings_free(&assembly->stack);
    assembly->stack = stack;
    replace_text(&assembly->architecture, copy_text(json_text_at(facts, "architecture")));
    json_array_append_new(assembly->layers,
                          json_pack("{ss ss sI sI}", "digest", json_text_at(facts, "digest"),
                                    "folder", folder, "bytes",
                                    (json_int_t)json_number_at(facts, "bytes"), "entries",
                                    (json_int_t)json_number_at(facts, "entries")));
    return true;
}
