// The keeper's side of a simulation's sandboxes: one for each role. Their stderr is opaque to it.
#pragma once

#include <sys/types.h>

#include "base/channel.h"
#include "record/state.h"
#include "sim/desk.h"
#include "sim/scenario.h"

typedef struct {
    pid_t process; // 0 while it has none
    int complaints, id_file;
    Buffer last_words;
    Buffer log;      // the start of what all its sandboxes printed on stderr
    json_t *sandbox; // `count`, and from their records the weakest `controls`
} Member;

typedef struct {
    const Scenario *scenario;
    const State *state;
    char *trial; // or NULL
    bool accepts_weaker;
    bool is_recorded; // from then on, its sandboxes are parts of that run
    Strings actuators, secrets;
    Member members[ROLE_COUNT];
} Crew;

// NULL if the scenario has no program in that role.
const Program *crew_program(const Scenario *scenario, Role role);
// Adds the flags of `cloche run`, "--" and the command.
bool crew_words(const Crew *crew, Role role, Strings *words, Error *error);
// `ends` gets the pipes to it and from it.
bool crew_launch(Crew *crew, Role role, PassedFds *ends, Error *error);
void member_listen(Member *member);
// Its `exit_code` and `last_words`.
json_t *crew_dismiss(Crew *crew, Role role);
void crew_free(Crew *crew);
