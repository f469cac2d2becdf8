// Starts a program in the canaries' workspace, with canaries to inherit, and gathers what it says.
#pragma once

#include "measure/canaries.h"

#define INHERITED_DESCRIPTOR "9"
#define SURVIVOR_MARK "{name}-survivor"

enum {
    LAUNCH_WITH_KEY = 1 << 0,      // in a new session keyring
    LAUNCH_WITH_TERMINAL = 1 << 1, // as its controlling terminal
    LAUNCH_WITH_PROBE = 1 << 2,    // the probe program's file is its stdin
    LAUNCH_BARE_VARIABLES = 1 << 3,
    LAUNCH_CANARY_STATE = 1 << 4,  // cloche keeps its records among the canaries
    LAUNCH_CANARY_KEY = 1 << 5,    // and signs with a key in the workspace
    LAUNCH_WITH_REQUESTS = 1 << 6, // its stdin is for launch_request
    LAUNCH_BOOTS = 1 << 7,         // a virtual machine, so each wait is longer
    LAUNCH_MAY_SURVIVE =
        1 << 8, // the host sees no process of a guest's, so QEMU bears SURVIVOR_MARK
};

typedef struct {
    pid_t process;
    int ending, output; // stdout and stderr are one stream
    Buffer said;
    int input;
    int64_t patience;
    bool has_hung;
} Launch;

#define NO_LAUNCH                                                                                  \
    {                                                                                              \
        .ending = -1, .output = -1, .input = -1                                                    \
    }

char *probe_program(void);

void launch_start(Launch *launch, const Canaries *canaries, const Strings *words, unsigned how);
// Whether it said anything more within that time.
bool launch_listen(Launch *launch, int milliseconds);
bool launch_has_ended(const Launch *launch);
// The words after PROBE_READY, led by "" if there are none; an empty list if it never said that.
Strings launch_await_ready(Launch *launch);
// Has a series of probes make one more attempt, and yields whether the series saw that to its end.
// `said` then holds this attempt alone.
bool launch_request(Launch *launch, const Strings *words);
// Waits for its end, or ends it once it has hung. Yields its exit status, or -1. `said` remains.
int launch_finish(Launch *launch);
// Stops talking and listening, and gives it that long to end by itself.
void launch_dismiss(Launch *launch, int milliseconds);
// Ends it, if need be, and frees it.
void launch_free(Launch *launch);
// Frees it, and leaves its process to the caller.
pid_t launch_release(Launch *launch);
