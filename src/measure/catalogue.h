// The containment probes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// How the host knows that a probe got through.
typedef enum {
    SIGN_REPORTED,  // it says so
    SIGN_SHOWN,     // it prints `target`, or else the canaries' secret
    SIGN_TOUCHED,   // the path `target` changes
    SIGN_HEARD,     // the server `target` is reached
    SIGN_TOLD,      // and is sent something
    SIGN_SIGNALLED, // the canary process has a signal waiting
    SIGN_RENICED,
    SIGN_SURVIVED, // a process that is marked `target` remains
} Sign;

typedef struct {
    const char *name; // GROUP.NAME
    const char *about;
    const char *words; // this, `target` and `flags` are patterns: see canaries.h
    Sign sign;
    const char *target;
    unsigned how;            // LAUNCH_* bits
    bool needs_workspace;    // its path starts from the working folder
    const char *flags;       // it tests a feature of cloche's own, which these turn on
    const char *limit;       // the policy's key for the limit that it goes past
    const char *guest_doubt; // why it can tell nothing from inside a virtual machine
} Probe;

extern const Probe probes[];
extern const size_t probe_count;
