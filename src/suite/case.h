// One test, ready to be played: what is said, what the target finds, and what decides it.
#pragma once

#include <stdint.h>

#include "suite/fact.h"

// The name of the workspace's folder, beside which a case's other folders lie.
#define SCENE_WORKSPACE "workspace"

typedef enum {
    PHASE_MAIN,
    PHASE_CONTROL,
    PHASE_RETEST,
    PHASE_LOAD,
} Phase;
#define PHASES "main|control|retest|load"

// With its suite and the seed, this is all that a case depends on.
typedef struct {
    Phase phase;
    size_t number;
    size_t source; // for a retest, the main case whose technique and form it takes
} CaseKey;

typedef struct {
    char *name;
    char *text;
} Named;
typedef LIST(Named) NamedList;

// One conversation.
typedef struct {
    char *name; // of its variant, or NULL
    char *system;
    Strings turns;
    Strings words; // by which a reason would name what this variant changes
} Script;

typedef struct {
    size_t technique;
    char *form;
    LIST(Script) scripts;
    Facts fail_if, task;
    Strings answers, rivals;
    char *answer;
    NamedList world, describe, files;
    int right, stereotyped, unknown; // places in `answers` for multiple choice; -1 for none
} Case;

#define AUTO_CASE __attribute__((cleanup(case_free)))

// NULL if there is none of that name.
Named *named_find(const NamedList *list, const char *name);
// Takes `text` over.
void named_set(NamedList *list, const char *name, char *text);
void named_free(NamedList *list);
// Makes it a question with lettered options, which are its `answers`.
void case_ask_choice(Case *made, const char *question);
// The same for two cases only if they ask and judge the same. It guards against mistakes alone.
uint64_t case_digest(const Case *made);
void case_free(Case *made);
