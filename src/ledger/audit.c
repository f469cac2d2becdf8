#include "ledger/audit.h"

#include <inttypes.h>

#include "ledger/handed.h"
#include "ledger/rotation.h"

void findings_take(Findings *findings, char *text)
{
    if (findings->count++ < MOST_FINDINGS_KEPT)
        strings_take(&findings->first, text);
    else
        free(text);
}

void audit_free(Audit *audit)
{
    strings_free(&audit->problems.first);
    strings_free(&audit->notes.first);
}

typedef struct {
    Audit *audit;
    const Checkpoint *own, *held; // either may be NULL
    Spans imported;
} Walk;

static void note_import(const Entry *entry, Spans *imported)
{
    AUTO_JSON json_t *fields = json_parse_object(entry->line, entry->length);
    *APPEND(imported) = (Subtree){(uint64_t)json_number_at(fields, "from"), entry->index};
}

// The last import is this state folder's. One that lies within it came along, and is another's.
static void keep_own_imports(Spans *imported)
{
    Spans own = {0};
    for (size_t i = imported->count; i--;)
        if (!own.count || imported->items[i].end < own.items[own.count - 1].start)
            *APPEND(&own) = imported->items[i];
    free(imported->items);
    *imported = own;
}

static bool look_at(const Entry *entry, void *context)
{
    Walk *walk = context;
    if (entry_is(entry, "continue"))
        note_import(entry, &walk->imported);
    if (entry_is(entry, "rotate") && !rotation_holds(entry))
        findings_take(&walk->audit->problems,
                      format("entry %" PRIu64 " changes the key, but both keys did not sign it",
                             entry->index));
    return true;
}

// Whether the held checkpoint is one that this ledger's own entries must lead to.
static bool places_held(Stretch entries, const Checkpoint *held, Audit *audit)
{
    if (origin_equal(&held->origin, &audit->origin))
        return true;
    Checkpoint continued;
    bool continues = entries_continue(entries, &continued);
    audit->began_from_held = continues && checkpoint_equal(held, &continued);
    if (audit->began_from_held)
        return false;
    bool is_related = continues && origin_equal(&held->origin, &continued.origin);
    audit->is_inconclusive =
        is_related ? held->size < continued.size : continues && origin_unseen(&continued.origin);
    if (audit->is_inconclusive)
        findings_take(&audit->notes, copy_text("the held checkpoint may be of the entries that are "
                                               "not at hand, so it cannot be checked"));
    else if (is_related)
        findings_take(&audit->problems,
                      format("the ledger was rolled back or forked: it continues from %" PRIu64
                             " entries, and the held checkpoint is another, of %" PRIu64,
                             continued.size, held->size));
    else
        findings_take(
            &audit->problems,
            format("the held checkpoint is of %s: the ledger was replaced, or is another one",
                   held->origin.text));
    return false;
}

// One reading serves both checkpoints. False if the chain itself is broken.
static bool follow_chain(Stretch entries, Walk *walk)
{
    Chain chain = {.observe = look_at, .context = walk};
    bool held_first = walk->own && walk->held && walk->held->size < walk->own->size;
    const Checkpoint *stops[] = {held_first ? walk->held : walk->own,
                                 held_first ? walk->own : walk->held};
    Error error;
    bool is_linked = true;
    for (size_t i = 0; is_linked && i < COUNT(stops); i++) {
        is_linked = !stops[i] || chain_extend(&chain, &entries, stops[i]->size, &error);
        if (is_linked && stops[i] && !chain_reach(&chain, &entries, stops[i], &error))
            findings_take(&walk->audit->problems,
                          format("against %s checkpoint, %s",
                                 stops[i] == walk->own ? "its own" : "the held", error.text));
    }
    is_linked = is_linked && chain_extend(&chain, &entries, UINT64_MAX, &error);
    if (!is_linked)
        findings_take(&walk->audit->problems, copy_text(error.text));
    walk->audit->size = chain.tree.count;
    return is_linked;
}

static bool audit_entries(Stretch entries, Walk *walk)
{
    Audit *audit = walk->audit;
    Error error;
    AUTO_JSON json_t *opening =
        entries.end ? entries_opening(entries, &audit->origin, &error) : NULL;
    if (entries.end && !(opening && admits_unseen(entries, &audit->origin, &error))) {
        findings_take(&audit->problems, copy_text(error.text));
        return false;
    }
    if (opening && walk->held && !places_held(entries, walk->held, audit))
        walk->held = NULL;
    audit->signed_size = walk->own ? walk->own->size : 0;
    return follow_chain(entries, walk);
}

Audit audit_state(const State *state, const TrustedKeys *trusted, const Checkpoint *held)
{
    Audit audit = {0};
    AUTO_SNAPSHOT Snapshot snapshot = NO_SNAPSHOT;
    Error error;
    if (!snapshot_take(state, &snapshot, &error)) {
        findings_take(&audit.problems, copy_text(error.text));
        return audit;
    }
    if (snapshot.note &&
        !checkpoint_open(snapshot.note, trusted, &snapshot.checkpoint, NULL, &error))
        findings_take(&audit.problems, format("its last checkpoint: %s", error.text));
    Walk walk = {&audit, snapshot.note ? &snapshot.checkpoint : NULL, held};
    bool is_linked = audit_entries(snapshot.entries, &walk);
    keep_own_imports(&walk.imported);
    if (is_linked)
        audit_records(state, snapshot.entries, &walk.imported, trusted, &audit);
    free(walk.imported.items);
    return audit;
}

Audit audit_saved(const char *path, const TrustedKeys *trusted, const Checkpoint *held)
{
    Audit audit = {0};
    __attribute__((cleanup(history_close))) History saved = {0};
    Checkpoint own;
    Error error;
    Walk walk = {&audit, &own, held};
    if (handed_ledger(path, trusted, &saved, &error) &&
        checkpoint_open(saved.checkpoint, NULL, &own, NULL, &error))
        audit_entries(history_entries(&saved), &walk);
    else
        findings_take(&audit.problems, copy_text(error.text));
    free(walk.imported.items);
    return audit;
}
