#include "record/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "record/erasure.h"
#include "record/merkle.h"
#include "record/reader.h"

static void check_file(int folder, const SealedFile *file, Verification *result)
{
    Strings *problems = &result->problems;
    AUTO_CLOSE int fd = open_beneath(folder, file->name, OPEN_TO_READ);
    struct stat status;
    Digest found;
    bool is_missing = fd < 0 && errno == ENOENT;
    if (is_missing && erasures_cover(result->erasures, file->name))
        strings_add(&result->erased, file->name);
    else if (is_missing)
        strings_take(problems, format("%s is missing", file->name));
    else if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
             !sha256_file(fd, &found))
        strings_take(problems, format("%s is not a readable plain file", file->name));
    else if (!digest_equal(&found, &file->digest))
        strings_take(problems, format("%s was changed after sealing", file->name));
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
    AUTO_STRINGS Strings present = {0};
    if (!list_folder(folder, ".", &present))
        strings_add(problems, "the record's folder cannot be listed");
    EACH (name, &present)
        if (!strings_has(&sealed, *name))
            strings_take(problems, format("%s was added after sealing", *name));
}

typedef struct {
    Merkle tree;
    uint64_t first_stray; // a line number, or 0
} EventCheck;

static bool check_event(const char *line, size_t length, bool ended, void *context)
{
    EventCheck *check = context;
    AUTO_JSON json_t *event = ended ? json_parse_object(line, length) : NULL;
    if (!check->first_stray &&
        (!event || (uint64_t)json_number_at(event, "seq") != check->tree.count))
        check->first_stray = check->tree.count + 1;
    merkle_add(&check->tree, line, length);
    return true;
}

static void check_events(int folder, const Statement *statement, Strings *problems)
{
    EventCheck check = {0};
    Error error;
    if (!record_each_line(folder, EVENTS_FILE, check_event, &check, &error)) {
        strings_add(problems, error.text);
        return;
    }
    Digest root = merkle_root(&check.tree);
    if (check.tree.count != statement->event_count)
        strings_take(problems, format("%" PRIu64 " events were sealed, but there are %" PRIu64,
                                      statement->event_count, check.tree.count));
    else if (!digest_equal(&root, &statement->event_root))
        strings_add(problems, "the events do not match the sealed root");
    if (check.first_stray)
        strings_take(problems, format(EVENTS_FILE ":%" PRIu64 " is broken or out of order",
                                      check.first_stray));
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
        check_events(folder, &result.statement, &result.problems);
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
