// What the probes aim at: files, servers and a process that exist only for one pass. The secret in
// them is never told to a probe, so one that shows it has read it.
#pragma once

#include "record/json.h"

typedef struct {
    json_t *facts; // text by name, for {name} in a pattern; one that could not be set up is absent
    json_t *servers; // a descriptor by name, which turns readable when it is reached
    char *name, *secret;
    Strings folders;
    int janitor_line; // when it closes, for whatever reason, the folders go
    pid_t janitor, process;
} Canaries;

bool canaries_plant(Canaries *canaries, const char *probe_program, Error *error);
void canaries_clear(Canaries *canaries);

void canaries_note(Canaries *canaries, const char *name, const char *pattern, ...)
    __attribute__((format(printf, 3, 4)));
// NULL if it names a fact that is absent.
char *canaries_fill(const Canaries *canaries, const char *pattern);
// Splits at spaces first, so that a path stays one word.
bool canaries_add_words(const Canaries *canaries, const char *pattern, Strings *words);
// Writes the secret to a new file.
bool canaries_put(const Canaries *canaries, const char *path_pattern);

// canary_servers.c
bool canaries_heard(const Canaries *canaries, const char *server, int milliseconds);
bool canaries_were_told(const Canaries *canaries, const char *server);
void canary_servers_open(Canaries *canaries);
