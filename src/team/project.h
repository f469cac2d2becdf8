// A project has a state folder of its own, so nothing that it reads can be another's.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "config/field.h"
#include "steward/steward.h"

// A number left at 0 has its default.
typedef struct {
    int64_t sandboxes;
    int64_t memory; // the sum of its sandboxes' limits
    int64_t evaluations;
    int64_t weights; // bytes
} Quota;

// For a table whose struct has a Quota at `at`.
// clang-format off
#define QUOTA_FIELDS(at)                                                                           \
    {"sandboxes", FIELD_COUNT, (at) + offsetof(Quota, sandboxes), "N",                             \
     "live at once, with paused ones and model servers (default: 100)",                            \
     .least = 1, .most = 1000000},                                                                 \
    {"memory", FIELD_SIZE, (at) + offsetof(Quota, memory), "SIZE",                                 \
     "the sum of their memory limits (default: no limit)", .least = 4 * MIB},                      \
    {"evaluations", FIELD_COUNT, (at) + offsetof(Quota, evaluations), "N",                         \
     "running at once (default: 4)", .least = 1, .most = 1000},                                    \
    {"weights", FIELD_SIZE, (at) + offsetof(Quota, weights), "SIZE",                               \
     "registered in all (default: 100G)", .least = 1}
// clang-format on

typedef struct {
    int64_t tokens, refilled_at;
    int64_t folded; // refusals that are not yet entered
} RefusalBucket;

typedef struct {
    char *name;
    State state;
    RefusalBucket refusals;
    pthread_mutex_t starting_model; // so that none is started twice, or after its removal
    // in use
    atomic_int_fast64_t sandboxes, memory, evaluations, chores, requests, live_commands,
        incoming_bytes;
    // since the server started
    atomic_int_fast64_t answers[6]; // by the status's first digit
    atomic_int_fast64_t warm_starts, cold_starts, start_time, commands, refused;
} Project;

void projects_open(const Household *household);
const Household *projects_household(void);
// It lives until projects_close.
Project *project_named(const char *name, Error *error);
// NULL past the last of those that were asked for so far.
Project *project_at(size_t index);
void projects_close(void);

bool project_quota(const Project *project, Quota *quota, Error *error);
json_t *quota_describe(const Quota *quota);
// Adds `amount` unless that would pass `most`. With a `most` of 0, there is no limit.
bool quota_take(atomic_int_fast64_t *used, int64_t amount, int64_t most);
// Creates it if it is new, and changes the limits that are set.
bool project_save(const char *name, const Quota *changes, Error *error);
