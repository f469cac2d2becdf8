// Hears the system calls that the filter hands out of the sandbox. Each waits until it is answered,
// so none can pass unseen, however short-lived its process.
#pragma once

#include "jail/seccomp.h"
#include "observe/caller.h"
#include "observe/journal.h"
#include "observe/lineage.h"

typedef struct {
    struct seccomp_notif call;
    Caller caller;
    int refusal;       // the errno to answer with; 0 lets it go on
    uint16_t far_port; // of a connect that leaves loopback
} HeardCall;

typedef struct {
    int listener;
    int root;
    pid_t init;
    int to_init;
    bool has_gate;
    const FilterOptions *options;
    Filter *filter; // built at the first call that may be a refusal
    Journal *journal;
    Lineage lineage;
    LIST(struct seccomp_notif) renames; // init has the first
} Calls;

// From now on a caller and the supervisor take turns on one processor.
void calls_hasten(const Calls *calls);
// False if it has gone meanwhile.
bool calls_receive(const Calls *calls, HeardCall *heard);
// Records that call. If this is true, it waits for calls_answer.
bool calls_hear(Calls *calls, HeardCall *heard);
void calls_answer(const Calls *calls, const HeardCall *heard);
// Init has dealt with a rename; unless `is_done`, the workload's own call goes on.
void calls_finish_rename(Calls *calls, bool is_done);
void calls_close(Calls *calls);

// sightings.c: each records its kind of call.
void sight_exec(Calls *calls, HeardCall *heard);
void sight_open(Calls *calls, HeardCall *heard);
void sight_connect(Calls *calls, HeardCall *heard);
void sight_refusal(Calls *calls, const HeardCall *heard);
