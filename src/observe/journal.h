// Takes what the observers see into the record, and puts it to the policy's rules. The same thing
// seen again is only counted, and so is all that comes after a flood has used up the room.
#pragma once

#include "base/say.h"
#include "observe/triggers.h"
#include "record/writer.h"

typedef enum {
    SEEN_EXEC,
    SEEN_REFUSED,
    SEEN_CONNECT,
    SEEN_OPEN,
    SEEN_WATCH,
    SEEN_FLAG,
    SEEN_TYPES,
} SeenType;

typedef struct {
    int64_t seen;
    int64_t recorded;
    int64_t repeats; // counted toward an event that is recorded
    int64_t folded;  // counted only here
    int64_t bytes;
} SeenTotals;

typedef struct {
    uint64_t seq;
    int64_t count;
} Occurrences;

// What a rule, tripwire or decoy wants of the supervisor.
typedef struct {
    Reaction then;
    const char *by;
    char *reason;
} Demand;

typedef struct {
    Record *record;
    Triggers triggers;
    SeenTotals totals[SEEN_TYPES];
    json_t *places; // of each key's hash, in `occurrences`
    unsigned char hash_key[crypto_shorthash_KEYBYTES];
    LIST(Occurrences) occurrences;
    Strings gaps; // why the record is not complete
    Demand demand;
    Backlog notices;
    bool has_failed;
    Error failure;
} Journal;

void journal_open(Journal *journal, Record *record, const Oversight *oversight);
// Counts one more of `key`, and is true if that is all there is to do. Else call journal_add.
bool journal_count(Journal *journal, SeenType type, const char *key);
// Takes `fields` over. With no key, it is never taken for a repeat.
void journal_add(Journal *journal, SeenType type, const char *key, json_t *fields);
// False once only a tenth of the room is left.
bool journal_is_roomy(const Journal *journal, SeenType type);
// For events that come too seldom to need a cap. Takes `fields` over.
void journal_write(Journal *journal, const char *type, json_t *fields);
// Puts an event that is recorded elsewhere to the rules.
void journal_judge(Journal *journal, const char *type, const json_t *fields);
// Raises a flag, and asks for whatever more `then` says.
void journal_react(Journal *journal, Reaction then, const char *by, const char *reason);
void journal_note_gap(Journal *journal, const char *why);
// Writes the counts, and how complete the record is.
void journal_finish(Journal *journal);
void journal_close(Journal *journal);
