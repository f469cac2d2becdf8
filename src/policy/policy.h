// What a workload may reach and use. A policy comes from the caller's flags and named files only.
#pragma once

#include "config/field.h"
#include "policy/oversight.h"

#define CHANGES_CHOICES "ask|discard|keep|apply|live"
typedef enum {
    CHANGES_UNSET,
    CHANGES_ASK,
    CHANGES_DISCARD,
    CHANGES_KEEP,
    CHANGES_APPLY,
    CHANGES_LIVE,
} ChangesMode;

#define LIMITS_CHOICES "auto|cgroup|polled"
typedef enum {
    LIMITS_UNSET,
    LIMITS_AUTO,
    LIMITS_CGROUP,
    LIMITS_POLLED
} LimitsMode;

#define ISOLATION_CHOICES "process|vm"
typedef enum {
    ISOLATION_UNSET,
    ISOLATION_PROCESS,
    ISOLATION_VM,
} Isolation;

// A number left at 0 is unset.
typedef struct {
    char *workspace; // absolute, with links resolved
    char *home;
    char *trial;
    char *image;
    char *save_image;
    int isolation; // an Isolation
    bool gpu;
    bool no_workspace;
    bool nested;
    int changes; // a ChangesMode
    Strings ro;  // read each with policy_share
    Strings rw;
    Strings hide;
    Strings env;
    int64_t memory;
    int64_t cpus; // thousandths of a processor
    int64_t pids;
    int64_t disk;
    int64_t timeout;
    int limits; // a LimitsMode
    int64_t output_limit;
    bool no_output;
    Strings accept_weaker;
    Oversight oversight;
    Network network;
} Policy;

typedef struct {
    char *source; // absolute, as the user spelled it
    char *destination;
} SharedPath;

extern const Field policy_fields[];
// Settles it in lower case.
FieldCheck check_trial_name;
#define TRIAL_HELP "work under this trial, within its dates and ceiling"

// Adds a file's settings. `file_or_name` is a name if it has no slash and no YAML ending.
bool policy_load(Policy *policy, const char *file_or_name, Error *error);
// Fills in what was left unset, so that the policy says all that will hold.
bool policy_settle(Policy *policy, bool can_ask, Error *error);
// The part of that which depends on the host.
void policy_default_limits(Policy *policy);
bool policy_accepts_weaker(const Policy *policy, const char *control);
// Whether the workspace's changes outlive the run, on disk.
bool policy_keeps_changes(const Policy *policy);
void policy_free(Policy *policy);

// Splits one settled value of `ro` or `rw`.
SharedPath policy_share(const char *value);
void shared_path_free(SharedPath *share);
