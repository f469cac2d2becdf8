#include "record/seal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/path.h"
#include "record/envelope.h"

void statement_add_file(Statement *statement, const char *name, Digest digest)
{
    SealedFile *file = APPEND(&statement->files);
    snprintf(file->name, sizeof file->name, "%s", name);
    file->digest = digest;
}

void statement_free(Statement *statement)
{
    free(statement->files.items);
}

json_t *seal_sign(const Statement *statement, const char *key_path, Error *error)
{
    json_t *subjects = json_array();
    EACH (file, &statement->files)
        json_array_append_new(subjects, envelope_subject(file->name, &file->digest));
    json_t *predicate =
        json_pack("{si ss s{sI ss}}", "format", RECORD_FORMAT, "run", statement->run, "events",
                  "count", (json_int_t)statement->event_count, "root", statement->event_root.hex);
    return envelope_sign(SEAL_PREDICATE_TYPE, subjects, predicate, key_path, error);
}

static Digest digest_at(const json_t *object, const char *path)
{
    Digest digest;
    snprintf(digest.hex, sizeof digest.hex, "%s", json_text_at(object, path));
    return digest;
}

static bool statement_from_json(const json_t *body, Statement *statement, Error *error)
{
    int64_t version = json_number_at(body, "predicate.format");
    if (version != RECORD_FORMAT)
        return fail(error, "the record has format %" PRId64 "; upgrade cloche to read it", version);
    snprintf(statement->run, sizeof statement->run, "%s", json_text_at(body, "predicate.run"));
    statement->event_count = (uint64_t)json_number_at(body, "predicate.events.count");
    statement->event_root = digest_at(body, "predicate.events.root");
    size_t index;
    json_t *subject;
    json_array_foreach (json_at(body, "subject"), index, subject) {
        const char *name = json_text_at(subject, "name");
        if (!path_is_plain(name) || strchr(name, '/'))
            return fail(error, "the seal names a file outside its record");
        statement_add_file(statement, name, digest_at(subject, "digest.sha256"));
    }
    return true;
}

bool seal_open(int folder, const TrustedKeys *trusted, Statement *statement, Digest *signer,
               Error *error)
{
    AUTO_JSON json_t *envelope = json_read_object(folder, SEAL_FILE, LARGEST_ENVELOPE, error);
    AUTO_JSON json_t *body =
        envelope ? envelope_open(envelope, SEAL_PREDICATE_TYPE, "the seal", trusted, signer, error)
                 : NULL;
    return body && statement_from_json(body, statement, error);
}
