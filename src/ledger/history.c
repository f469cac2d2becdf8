// Opens, saves and loads a ledger under a checkpoint.
#include "ledger/history.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "ledger/signer.h"

Stretch history_entries(const History *history)
{
    return (Stretch){history->fd, history->offset, history->offset + history->length, LEDGER_NAME};
}

static bool settle(Stretch entries, const char *note, const Checkpoint *checkpoint,
                   History *history, Error *error)
{
    int fd = fcntl(entries.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return fail_errno(error, "cannot keep %s open", entries.name);
    *history = (History){.fd = fd,
                         .offset = entries.offset,
                         .length = entries.end - entries.offset,
                         .size = checkpoint->size,
                         .root = digest_from_raw(checkpoint->root.bytes),
                         .checkpoint = copy_text(note),
                         .unseen = origin_unseen(&checkpoint->origin)};
    return true;
}

bool history_open(const State *state, History *history, Error *error)
{
    *history = (History){.fd = -1};
    AUTO_SNAPSHOT Snapshot snapshot = NO_SNAPSHOT;
    return ledger_sign(state, true, &snapshot, error) &&
           settle(snapshot.entries, snapshot.note, &snapshot.checkpoint, history, error);
}

bool admits_unseen(Stretch entries, const Origin *origin, Error *error)
{
    Checkpoint continued;
    return !entries_continue(entries, &continued) ||
           origin_unseen(origin) == continued.size + origin_unseen(&continued.origin) ||
           fail(error,
                "%s began from a checkpoint alone, but its name hides how many entries came before",
                entries.name);
}

// Ends `entries` where the checkpoint does.
static bool match(Stretch *entries, const Checkpoint *checkpoint, Error *error)
{
    Origin origin;
    AUTO_JSON json_t *opening = entries_opening(*entries, &origin, error);
    if (!opening || !admits_unseen(*entries, &origin, error))
        return false;
    if (!origin_equal(&origin, &checkpoint->origin))
        return fail(error, "the checkpoint is of another ledger: %s is %s, not %s", entries->name,
                    origin.text, checkpoint->origin.text);
    Stretch rest = *entries;
    if (!chain_reach(&(Chain){0}, &rest, checkpoint, error))
        return false;
    entries->end = rest.offset;
    return true;
}

// Moves `entries` past it.
static json_t *read_heading(Stretch *entries, Error *error)
{
    AUTO_FREE char *bytes = allocate(LONGEST_ENTRY + 1);
    if ((entries->end = lseek(entries->fd, 0, SEEK_END)) < 0 ||
        pread(entries->fd, bytes, LONGEST_ENTRY, 0) < 0) {
        error_set_errno(error, "cannot read %s as a plain file", entries->name);
        return NULL;
    }
    const char *line = bytes + (starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    size_t length = strcspn(line, "\n");
    AUTO_JSON json_t *heading = json_parse_object(line, length);
    entries->offset = line + length + 1 - bytes;
    int64_t version = json_number_at(heading, "format");
    if (strcmp(json_text_at(heading, "type"), SAVED_TYPE) != 0 || version < 1)
        error_set(error, "%s is not a ledger as `cloche ledger save` writes it", entries->name);
    else if (version != LEDGER_FORMAT)
        error_set(error, "%s has format %" PRId64 "; upgrade cloche to read it", entries->name,
                  version);
    else
        return json_incref(heading);
    return NULL;
}

static bool ends_with_line_end(const Stretch *entries)
{
    char last;
    return pread(entries->fd, &last, 1, entries->end - 1) == 1 && last == '\n';
}

// An editor may have added a line end or two.
static void drop_blank_lines(Stretch *entries)
{
    char tail[64];
    off_t start = entries->end - (off_t)sizeof tail;
    if (start < entries->offset || pread(entries->fd, tail, sizeof tail, start) != sizeof tail)
        return;
    for (size_t i = sizeof tail; i-- && (tail[i] == '\n' || tail[i] == '\r');)
        if (tail[i] == '\n')
            entries->end = start + (off_t)i + 1;
}

bool history_load(int fd, const char *name, const TrustedKeys *trusted, History *history,
                  Error *error)
{
    *history = (History){.fd = -1};
    Stretch entries = {fd, .name = name};
    AUTO_JSON json_t *heading = read_heading(&entries, error);
    if (!heading)
        return false;
    const char *note = json_text_at(heading, "checkpoint");
    Checkpoint checkpoint;
    if (!checkpoint_open(note, trusted, &checkpoint, NULL, error))
        return fail_within(error, "%s", name);
    drop_blank_lines(&entries);
    if (!ends_with_line_end(&entries))
        return fail(error, "%s is cut short: its last line has no line end; copy it again", name);
    int64_t end = entries.end;
    if (!match(&entries, &checkpoint, error))
        return false;
    if (entries.end != end)
        return fail(error, "%s has entries that its checkpoint does not cover", name);
    return settle(entries, note, &checkpoint, history, error);
}

static bool copy_entry(const Entry *entry, void *out)
{
    return fwrite(entry->line, 1, entry->length, out) == entry->length && putc('\n', out) != EOF;
}

bool history_copy_entries(const History *history, FILE *out, Error *error)
{
    Stretch entries = history_entries(history);
    return entries_each(&entries, copy_entry, out, error) &&
           ((fflush(out) == 0 && !ferror(out)) || fail_errno(error, "cannot write the ledger"));
}

bool history_save(const History *history, FILE *out, Error *error)
{
    AUTO_JSON json_t *heading = json_pack("{ss si ss}", "type", SAVED_TYPE, "format", LEDGER_FORMAT,
                                          "checkpoint", history->checkpoint);
    json_dumpf(heading, out, JSON_COMPACT | JSON_ENSURE_ASCII);
    putc('\n', out);
    return history_copy_entries(history, out, error);
}

bool history_at(const History *history, const char *checkpoint, const TrustedKeys *trusted,
                History *earlier, Error *error)
{
    *earlier = (History){.fd = -1};
    Stretch entries = history_entries(history);
    Checkpoint held, continued;
    if (!checkpoint_open(checkpoint, trusted, &held, NULL, error))
        return false;
    if (!entries_continue(entries, &continued) || !checkpoint_equal(&held, &continued))
        return match(&entries, &held, error) && settle(entries, checkpoint, &held, earlier, error);
    entries.end = entries.offset;
    Checkpoint empty = {.root = tree_root(&(Merkle){0})};
    if (!settle(entries, checkpoint, &empty, earlier, error))
        return false;
    earlier->unseen = history->unseen;
    return true;
}

void history_close(History *history)
{
    if (history->checkpoint)
        close_fd(&history->fd);
    replace_text(&history->checkpoint, NULL);
}
