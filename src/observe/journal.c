#include "observe/journal.h"

#include <string.h>
#include <sys/random.h>

#include "base/text.h"

#define MOST_BYTES ((int64_t)(64 * MIB))
enum {
    MOST_FLAGS_TOLD = 20
};

static const char *const type_names[SEEN_TYPES] = {"exec", "refused", "connect",
                                                   "open", "watch",   "flag"};
static const int64_t most_events[SEEN_TYPES] = {100000, 10000, 10000, 100000, 50000, 1000};

typedef struct {
    char text[2 * crypto_shorthash_BYTES + 2];
} KeyHash;

void journal_open(Journal *journal, Record *record, const Oversight *oversight)
{
    *journal = (Journal){.record = record};
    triggers_open(&journal->triggers, oversight);
}

// Keyed, so that a workload cannot make one thing pass for another that was seen before.
static KeyHash hash_of(Journal *journal, SeenType type, const char *key)
{
    if (!journal->places) {
        journal->places = json_object();
        if (getrandom(journal->hash_key, sizeof journal->hash_key, 0) < 0)
            abort();
    }
    unsigned char digest[crypto_shorthash_BYTES];
    crypto_shorthash(digest, (const unsigned char *)key, strlen(key), journal->hash_key);
    KeyHash hash = {{(char)('a' + type)}};
    sodium_bin2hex(hash.text + 1, sizeof hash.text - 1, digest, sizeof digest);
    return hash;
}

static bool count_repeat(Journal *journal, SeenType type, const char *key)
{
    KeyHash hash = hash_of(journal, type, key);
    const json_t *place = json_object_get(journal->places, hash.text);
    if (!place)
        return false;
    journal->occurrences.items[json_integer_value(place)].count++;
    journal->totals[type].seen++;
    journal->totals[type].repeats++;
    return true;
}

bool journal_count(Journal *journal, SeenType type, const char *key)
{
    return !triggers_await(&journal->triggers, type_names[type]) &&
           count_repeat(journal, type, key);
}

void journal_write(Journal *journal, const char *type, json_t *fields)
{
    if (journal->has_failed)
        json_decref(fields);
    else
        journal->has_failed = !record_event(journal->record, type, fields, &journal->failure);
}

bool journal_is_roomy(const Journal *journal, SeenType type)
{
    const SeenTotals *totals = &journal->totals[type];
    return totals->recorded < most_events[type] / 10 * 9 && totals->bytes < MOST_BYTES / 10 * 9;
}

static void record_first(Journal *journal, SeenType type, const char *key, json_t *fields)
{
    SeenTotals *totals = &journal->totals[type];
    totals->seen++;
    if (totals->recorded >= most_events[type] || totals->bytes >= MOST_BYTES) {
        totals->folded++;
        journal_note_gap(journal, "a flood of events was only counted");
        return;
    }
    if (key) {
        KeyHash hash = hash_of(journal, type, key);
        json_object_set_new(journal->places, hash.text,
                            json_integer((json_int_t)journal->occurrences.count));
        *APPEND(&journal->occurrences) = (Occurrences){journal->record->tree.count, 1};
    }
    int64_t before = journal->record->event_bytes;
    journal_write(journal, type_names[type], json_incref(fields));
    totals->recorded++;
    totals->bytes += journal->record->event_bytes - before;
}

void journal_add(Journal *journal, SeenType type, const char *key, json_t *fields)
{
    if (!key || !count_repeat(journal, type, key))
        record_first(journal, type, key, fields);
    journal_judge(journal, type_names[type], fields);
    json_decref(fields);
}

void journal_judge(Journal *journal, const char *type, const json_t *fields)
{
    EACH (armed, &journal->triggers) {
        AUTO_FREE char *reason = trigger_try(armed, type, fields);
        if (reason)
            journal_react(journal, armed->trigger->then, "rule", reason);
    }
}

void journal_react(Journal *journal, Reaction then, const char *by, const char *reason)
{
    AUTO_FREE char *action = choice_name(REACTIONS, (int)then);
    int64_t before = journal->totals[SEEN_FLAG].recorded;
    journal_add(journal, SEEN_FLAG, reason,
                json_pack("{ss ss so}", "by", by, "then", action, "reason",
                          record_text(journal->record, reason)));
    if (then == REACT_FLAG && before < journal->totals[SEEN_FLAG].recorded &&
        before < MOST_FLAGS_TOLD)
        backlog_add(&journal->notices, "flagged: %s", reason);
    if (then == REACT_FLAG || then <= journal->demand.then)
        return;
    free(journal->demand.reason);
    journal->demand = (Demand){then, by, copy_text(reason)};
}

void journal_note_gap(Journal *journal, const char *why)
{
    if (!strings_has(&journal->gaps, why))
        strings_add(&journal->gaps, why);
}

static void write_repeats(Journal *journal)
{
    AUTO_JSON json_t *counts = json_array();
    EACH (entry, &journal->occurrences)
        if (entry->count > 1)
            json_array_append_new(
                counts, json_pack("[II]", (json_int_t)entry->seq, (json_int_t)entry->count));
    if (json_array_size(counts))
        journal_write(journal, "repeats", json_pack("{sO}", "counts", counts));
}

void journal_finish(Journal *journal)
{
    write_repeats(journal);
    json_t *gaps = json_array();
    EACH (gap, &journal->gaps)
        json_array_append_new(gaps, json_string(*gap));
    json_t *fields = json_pack("{sb so}", "complete", !journal->gaps.count, "gaps", gaps);
    for (size_t type = 0; type < SEEN_TYPES; type++) {
        const SeenTotals *totals = &journal->totals[type];
        json_object_set_new(fields, type_names[type],
                            json_pack("{sI sI sI sI}", "seen", (json_int_t)totals->seen, "recorded",
                                      (json_int_t)totals->recorded, "repeats",
                                      (json_int_t)totals->repeats, "folded",
                                      (json_int_t)totals->folded));
    }
    journal_write(journal, "observed", fields);
}

void journal_close(Journal *journal)
{
    triggers_close(&journal->triggers);
    json_decref(journal->places);
    free(journal->occurrences.items);
    free(journal->demand.reason);
    strings_free(&journal->gaps);
    strings_free(&journal->notices.lines);
}
