#include "record/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "record/erasure.h"
#include "record/merkle.h"
#include "record/plain_json.h"
#include "record/reader.h"

typedef struct {
    Merkle tree;
    Sha256 file;
    uint64_t first_stray; // a line number, or 0
} EventCheck;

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

static bool check_event(const char *line, size_t length, bool ended, void *context)
{
    EventCheck *check = context;
    if (!check->first_stray && !(ended && is_event(line, length, check->tree.count)))
        check->first_stray = check->tree.count + 1;
    merkle_add(&check->tree, line, length);
    sha256_add(&check->file, line, length);
    sha256_add(&check->file, "\n", ended);
    return true;
}

static void check_digest(const SealedFile *file, const Digest *found, Strings *problems)
{
    if (!digest_equal(found, &file->digest))
        strings_take(problems, format("%s was changed after sealing", file->name));
}

// One pass yields the file's digest, the root and the order.
static void check_events(int fd, const SealedFile *file, const Statement *statement,
                         Strings *problems)
{
    EventCheck check = {0};
    Error error;
    sha256_begin(&check.file);
    if (!each_line(fd, EVENTS_FILE, check_event, &check, &error)) {
        strings_add(problems, error.text);
        return;
    }
    Digest found = sha256_end(&check.file), root = merkle_root(&check.tree);
    check_digest(file, &found, problems);
    if (check.tree.count != statement->event_count)
        strings_take(problems, format("%" PRIu64 " events were sealed, but there are %" PRIu64,
                                      statement->event_count, check.tree.count));
    else if (!digest_equal(&root, &statement->event_root))
        strings_add(problems, "the events do not match the sealed root");
    if (check.first_stray)
        strings_take(problems, format(EVENTS_FILE ":%" PRIu64 " is broken or out of order",
                                      check.first_stray));
}

static void check_file(int folder, const SealedFile *file, Verification *result)
{
    Strings *problems = &result->problems;
    AUTO_CLOSE int fd = open_beneath(folder, file->name, OPEN_TO_READ);
    bool is_missing = fd < 0 && errno == ENOENT;
    struct stat status;
    bool is_plain = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    Digest found;
    if (is_missing && erasures_cover(result->erasures, file->name)) {
        strings_add(&result->erased, file->name);
    } else if (is_missing) {
        strings_take(problems, format("%s is missing", file->name));
    } else if (is_plain && strcmp(file->name, EVENTS_FILE) == 0) {
        sha256_expect((uint64_t)status.st_size);
        check_events(fd, file, &result->statement, problems);
    } else if (is_plain && sha256_file(fd, &found)) {
        check_digest(file, &found, problems);
    } else {
        strings_take(problems, format("%s is not a readable plain file", file->name));
    }
}

static void check_files(int folder, Verification *result)
{
    Strings *problems = &result->problems;
    AUTO_STRINGS Strings sealed = {0};
    strings_add(&sealed, SEAL_FILE);
    strings_add(&sealed, ERASURE_FILE);
    EACH (file, &result->statement.files) {
        check_file(folder, file, result);
        strings_add(&sealed, file->name);
    }
    if (!strings_has(&sealed, EVENTS_FILE))
        strings_add(problems, "the seal does not cover " EVENTS_FILE);
    AUTO_STRINGS Strings present = {0};
    if (!list_folder(folder, ".", &present))
        strings_add(problems, "the record's folder cannot be listed");
    EACH (name, &present)
        if (!strings_has(&sealed, *name))
            strings_take(problems, format("%s was added after sealing", *name));
}

Verification record_verify(int folder, const char *expected_id, const TrustedKeys *trusted)
{
    Verification result = {0};
    Error error;
    if (faccessat(folder, SEAL_FILE, F_OK, AT_SYMLINK_NOFOLLOW) < 0) {
        strings_add(&result.problems,
                    "there is no seal: the run was interrupted, or its seal was removed");
    } else if (!seal_open(folder, trusted, &result.statement, &result.signer, &error)) {
        strings_add(&result.problems, error.text);
    } else {
        if (expected_id && strcmp(expected_id, result.statement.run) != 0)
            strings_take(&result.problems,
                         format("this is the record of another run, %s", result.statement.run));
        result.erasures = erasures_open(folder, &result.statement, trusted, &error);
        if (!result.erasures)
            strings_add(&result.problems, error.text);
        check_files(folder, &result);
    }
    return result;
}

void verification_free(Verification *result)
{
    strings_free(&result->problems);
    strings_free(&result->erased);
    json_decref(result->erasures);
    statement_free(&result->statement);
}
