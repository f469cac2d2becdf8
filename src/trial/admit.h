// Lets work into a trial, or refuses it and enters the refusal in the ledger.
#pragma once

#include "trial/ceiling.h"
#include "trial/folder.h"

// For an evaluation's sandbox: the folder that cloche made for its case.
#define SCENE_VARIABLE "CLOCHE_SCENE"

typedef struct {
    TrialFolder folder;
    const char *kind; // of the work's record
    json_t *parent;   // the start event of the admitted evaluation that this is a part of, or NULL
    LIST(Need) needs;
    Strings reads;  // files that cloche itself reads for the work
    char *heirloom; // names what may hand personal data on from earlier work, or is NULL
    bool has_begun; // so a refusal stops it midway
    json_t *stamp;  // the start event's `trial`, once it is admitted
    int64_t until;  // when it must stop, unless the overseer extends something
} Admission;

#define AUTO_ADMISSION __attribute__((cleanup(admission_close)))
#define NO_ADMISSION                                                                               \
    {                                                                                              \
        .folder.fd = -1                                                                            \
    }

// For a task with several sandboxes: each admission that this process opens from now on has this
// need, in place of any that is added to it. Takes the need's policy over.
void admission_expect(Need need);
// Fails unless the trial is approved and running. Until folder_unlock, no step can be taken on it.
bool admission_open(Admission *admission, const State *state, const char *name, const char *kind,
                    Error *error);
const json_t *admission_ceiling(const Admission *admission);
// Takes the need's policy over. A part loses what cloche adds to it: `scene` may be NULL.
void admission_add(Admission *admission, Need need, const char *scene);
// "-" is the standard input.
void admission_add_read(Admission *admission, const char *path);
bool admission_decide(Admission *admission, Error *error);
void admission_close(Admission *admission);

// For `cloche run`: all of the above, around policy_settle.
bool admit_run(Admission *admission, const State *state, Policy *policy, bool can_ask,
               Error *error);
// For work that settles its policy before it asks to be admitted: ceiling_lend, if it names a
// trial.
void trial_lend(const State *state, Policy *policy);
// For admitted work whose `until` has come: NULL, with a later `until`, or else why it must stop.
char *admission_renew(Admission *admission);
// Whether the trial still allows admitted work. If not, the ledger learns that it was stopped.
bool admission_holds(Admission *admission, Error *error);
