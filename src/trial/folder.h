// A trial in the state folder's trials/NAME: its plan, and a file for each decision and note. The
// ledger holds each file's digest, so a trial that has lost one is void.
#pragma once

#include "record/state.h"
#include "trial/trial.h"

#define TRIALS_FOLDER "trials"

typedef struct {
    const State *state;
    char name[65];
    int fd;
    Trial trial;
} TrialFolder;

#define AUTO_FOLDER __attribute__((cleanup(folder_close)))
#define NO_FOLDER                                                                                  \
    {                                                                                              \
        .fd = -1                                                                                   \
    }

// `lock` is LOCK_SH, LOCK_EX or 0. Work holds it shared until its start is recorded, and a step
// holds it alone: so all work either sees a suspension or is seen by it.
bool folder_open(TrialFolder *folder, const State *state, const char *name, int lock, Error *error);
// Fails only if the plan cannot be read; other faults make the trial void.
bool folder_read(TrialFolder *folder, Error *error);
// Makes the trial void unless it has each step that the ledger holds.
bool folder_check(TrialFolder *folder, Error *error);
// The three above, in order.
bool folder_load(TrialFolder *folder, const State *state, const char *name, int lock, Error *error);
void folder_unlock(const TrialFolder *folder);
void folder_close(TrialFolder *folder);

// A plan can be replaced until a step is taken on it.
bool folder_propose(const State *state, const Trial *trial, Error *error);
// Stores a decision that the trial has taken.
bool folder_save_decision(TrialFolder *folder, size_t index, Error *error);
// Takes `fields` over.
bool folder_add_note(TrialFolder *folder, const char *kind, json_t *fields, Error *error);
// Takes `fields` over; they hold no text of a user's.
bool folder_enter(const TrialFolder *folder, const char *step, json_t *fields, Error *error);
// The ledger's entries on a trial's steps or, with `wants_refusals`, on the work that it refused.
json_t *trial_entries(const State *state, const char *name, bool wants_refusals, Error *error);
// Fails if this machine signs its records with the overseer's key.
bool require_separate_keys(const State *state, const Trial *trial, Error *error);
