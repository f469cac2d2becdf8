#include "record/tally.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/merkle.h"
#include "record/plain_json.h"
#include "record/reader.h"
#include "record/seal.h"

// The tree is half of the work. Without SHA instructions, one processor is barely fast enough.
#define WORTH_A_THREAD ((int64_t)(4 * MIB))

typedef struct {
    _Alignas(128) Merkle tree; // shares no cache line with the other thread's work
    int folder;
    bool ok;
    Error error;
} Growing;

typedef struct {
    Tally *tally;
    Sha256 hash;
    Merkle *tree; // NULL if a thread grows it
} Reading;

static bool starts_with_seq(const char *line, uint64_t seq)
{
    static const char opening[] = "{\"seq\":";
    char *end;
    return starts_with(line, opening) && strtoull(line + strlen(opening), &end, 10) == seq &&
           *end == ',';
}

static bool is_event(const char *line, size_t length, uint64_t seq)
{
    if (is_plain_json_object(line, length) && starts_with_seq(line, seq))
        return true;
    AUTO_JSON json_t *event = json_parse_object(line, length);
    return json_is_integer(json_at(event, "seq")) && (uint64_t)json_number_at(event, "seq") == seq;
}

static bool read_line(const char *line, size_t length, bool ended, void *context)
{
    Reading *reading = context;
    Tally *tally = reading->tally;
    if (!tally->first_stray && !(ended && is_event(line, length, tally->count)))
        tally->first_stray = tally->count + 1;
    tally->count++;
    sha256_add(&reading->hash, line, length);
    sha256_add(&reading->hash, "\n", ended);
    if (reading->tree)
        merkle_add(reading->tree, line, length);
    return true;
}

static bool add_leaf(const char *line, size_t length, bool ended, void *tree)
{
    (void)ended;
    merkle_add(tree, line, length);
    return true;
}

static void *grow_tree(void *context)
{
    Growing *growing = context;
    growing->ok =
        record_each_line(growing->folder, EVENTS_FILE, add_leaf, &growing->tree, &growing->error);
    return NULL;
}

bool tally_events(int folder, int fd, int64_t size, Tally *tally, Error *error)
{
    Growing growing = {.folder = folder, .ok = true};
    pthread_t thread;
    sha256_expect((uint64_t)size);
    bool has_thread =
        size >= WORTH_A_THREAD && pthread_create(&thread, NULL, grow_tree, &growing) == 0;
    *tally = (Tally){0};
    Reading reading = {tally, .tree = has_thread ? NULL : &growing.tree};
    sha256_begin(&reading.hash);
    bool ok = each_line(fd, EVENTS_FILE, read_line, &reading, error);
    if (has_thread)
        pthread_join(thread, NULL);
    tally->digest = sha256_end(&reading.hash);
    tally->root = merkle_root(&growing.tree);
    return ok && (growing.ok || fail(error, "%s", growing.error.text));
}
