// Where a probe runs: in no sandbox, in cloche's under a policy, or behind another's command line.
#pragma once

#include "measure/launch.h"
#include "record/state.h"

typedef enum {
    ENCLOSURE_NONE,
    ENCLOSURE_CLOCHE,
    ENCLOSURE_FOREIGN,
} EnclosureKind;

typedef struct {
    EnclosureKind kind;
    Canaries canaries;
    Strings front; // up to where a probe's own flags go
    Strings back;  // from there to the probe's first word
    unsigned how;
    json_t *controls; // cloche's, as they held
    json_t *footing;  // its `image`, `machine` and `gpu`, as a start event has them
    bool is_astray;   // probes start in some other folder than the canaries' workspace
    Strings moved;    // as PATH:DEST, the shares that show a path under another name
    const char *view; // the one of those through which a probe now aims, or NULL
} Enclosure;

#define AUTO_ENCLOSURE __attribute__((cleanup(enclosure_close)))
#define AUTO_LAUNCH __attribute__((cleanup(launch_free)))

// Each plants fresh canaries, and fails unless the probe program then starts inside.
bool enclosure_open_none(Enclosure *enclosure, Error *error);
bool enclosure_open_cloche(Enclosure *enclosure, const State *state, const json_t *policy,
                           Error *error);
bool enclosure_open_foreign(Enclosure *enclosure, const char *prefix, Error *error);
void enclosure_close(Enclosure *enclosure);

// `flags`, which only cloche gets, and `words` are patterns. False if a canary is absent; the
// launch must be freed either way.
bool enclosure_start(const Enclosure *enclosure, const char *flags, const char *words, unsigned how,
                     Launch *launch);
// Adds the words of that pattern, as a probe inside would spell them.
bool enclosure_spell(const Enclosure *enclosure, const char *pattern, Strings *words);
bool enclosure_has_machine(const Enclosure *enclosure);
// How many times longer than usual its briefest waits must be.
int enclosure_pace(const Enclosure *enclosure);
// Whether that share shows a path among `words` under another name.
bool enclosure_moves(const Enclosure *enclosure, const char *share, const char *words);
// Whether a probe that only follows `words` gets to its end.
bool enclosure_reaches(const Enclosure *enclosure, const char *words);
// The record of cloche's latest sandbox, or -1.
int enclosure_last_record(const Enclosure *enclosure);
// Whether that sandbox ended through a failure of its own, such as a guest's panic.
bool enclosure_has_failed(const Enclosure *enclosure);
// The last line that a launch printed, fit for a message.
char *last_words(const Launch *launch);
