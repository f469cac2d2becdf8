#include "record/erase.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "record/trust.h"
#include "record/verify.h"

// What an erasure that was killed may have left; it would count as added after sealing.
static void clear_drafts(int folder)
{
    AUTO_STRINGS Strings names = {0};
    list_folder(folder, ".", &names);
    EACH (name, &names)
        if (starts_with(*name, ERASURE_FILE ".") && ends_with(*name, ".new"))
            unlinkat(folder, *name, 0);
}

static bool check_names(const Strings *names, const Strings *attachments, const RunRef *run,
                        Error *error)
{
    AUTO_FREE char *list = strings_join(attachments, ", ");
    EACH (name, names) {
        if (strcmp(*name, EVENTS_FILE) == 0 || strcmp(*name, SEAL_FILE) == 0 ||
            strcmp(*name, ERASURE_FILE) == 0)
            return fail(error, "%s cannot be erased; `cloche rm %s` removes the whole record",
                        *name, run->id);
        if (!strings_has(attachments, *name))
            return fail(error, "run %s has no attachment '%.100s'; it has %s", run->id, *name,
                        *list ? list : "none");
    }
    return true;
}

static bool erase_from(const State *state, const RunRef *run, const Verification *record,
                       const Strings *names, const char *reason, Strings *erased, Error *error)
{
    AUTO_STRINGS Strings attachments = {0};
    AUTO_STRINGS Strings going = {0};
    AUTO_STRINGS Strings unnoted = {0};
    EACH (file, &record->statement.files)
        if (strcmp(file->name, EVENTS_FILE) != 0)
            strings_add(&attachments, file->name);
    if (!check_names(names, &attachments, run, error))
        return false;
    EACH (name, &attachments)
        if ((!names->count || strings_has(names, *name)) && !strings_has(&record->erased, *name))
            strings_add(&going, *name);
    EACH (name, &going)
        if (!erasures_cover(record->erasures, *name))
            strings_add(&unnoted, *name);
    if (unnoted.count &&
        !erasure_add(run->folder, &record->statement, &unnoted, reason, state->key_path, error))
        return false;
    EACH (name, &going) {
        if (unlinkat(run->folder, *name, 0) < 0)
            return fail_errno(error, "cannot remove %s/%s", run->path, *name);
        strings_add(erased, *name);
    }
    return true;
}

bool record_erase(const State *state, const RunRef *run, const Strings *names, const char *reason,
                  Strings *erased, Error *error)
{
    if (run->in_state && run_is_live(state, run->id))
        return fail(error, "run %s is still running; wait for it, or stop it", run->id);
    AUTO_CLOSE int lock = openat(run->folder, ".", OPEN_FOLDER);
    if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
        return fail_errno(error, "cannot lock %s", run->path);
    clear_drafts(run->folder);
    TrustedKeys trusted = {0};
    bool ok = trust_load(state, &(Strings){0}, &trusted, error);
    AUTO_VERIFICATION Verification record =
        ok ? record_verify(run->folder, run->in_state ? run->id : NULL, &trusted)
           : (Verification){0};
    if (record.problems.count)
        ok = fail(error,
                  "run %s does not verify, so nothing was erased: %s; `cloche rm` removes a whole "
                  "record",
                  run->id, record.problems.items[0]);
    ok = ok && erase_from(state, run, &record, names, reason, erased, error);
    free(trusted.items);
    return ok;
}
