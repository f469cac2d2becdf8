#include "record/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "record/erasure.h"
#include "record/tally.h"

static void check_events(const Tally *found, const Statement *statement, Strings *problems)
{
    if (found->count != statement->event_count)
        strings_take(problems, format("%" PRIu64 " events were sealed, but there are %" PRIu64,
                                      statement->event_count, found->count));
    else if (!digest_equal(&found->root, &statement->event_root))
        strings_add(problems, "the events do not match the sealed root");
    if (found->first_stray)
        strings_take(problems, format(EVENTS_FILE ":%" PRIu64 " is broken or out of order",
                                      found->first_stray));
}

static void check_contents(int folder, int fd, const SealedFile *file, Verification *result)
{
    bool is_events = strcmp(file->name, EVENTS_FILE) == 0;
    struct stat status;
    Tally found;
    Error error;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        (!is_events && !sha256_file(fd, &found.digest))) {
        strings_take(&result->problems, format("%s is not a readable plain file", file->name));
        return;
    }
    if (is_events && !tally_events(folder, fd, status.st_size, &found, &error)) {
        strings_add(&result->problems, error.text);
        return;
    }
    if (!digest_equal(&found.digest, &file->digest))
        strings_take(&result->problems, format("%s was changed after sealing", file->name));
    if (is_events)
        check_events(&found, &result->statement, &result->problems);
}

static void check_file(int folder, const SealedFile *file, Verification *result)
{
    AUTO_CLOSE int fd = open_beneath(folder, file->name, OPEN_TO_READ);
    if (fd >= 0 || errno != ENOENT)
        check_contents(folder, fd, file, result);
    else if (erasures_cover(result->erasures, file->name))
        strings_add(&result->erased, file->name);
    else
        strings_take(&result->problems, format("%s is missing", file->name));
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
