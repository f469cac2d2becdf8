// The front's side of a chore. Any thread may use it.
#pragma once

#include "record/json.h"
#include "record/state.h"
#include "steward/refusal.h"

#define SERVER_ENTRY "server" // the type of its entries in the ledger
enum {
    JOB_STREAMS = 3,
};

typedef struct {
    int socket; // readable at its end. Closing it asks the chore to end.
    int output, messages;
    int news; // gets the id of the run that it starts
} Job;

#define NO_JOB                                                                                     \
    {                                                                                              \
        -1, -1, -1, -1                                                                             \
    }
#define AUTO_JOB __attribute__((cleanup(job_close)))

void jobs_link(int channel);
bool jobs_are_linked(void);
// These two take the JSON over.
bool steward_note(const char *project, json_t *fields, Error *error);
bool job_start(Job *job, const char *project, const char *verb, json_t *order, Error *error);
// Fails if it ends first.
bool job_await_run(Job *job, RunId *id, Error *error);
// Fails unless it exits with 0, or with a verdict: 1 or 3, and some output.
bool job_await_end(Job *job, Error *error);
// What it printed, once it has ended.
json_t *job_result(const Job *job, Error *error);
// Starts one, and yields its result.
json_t *job_run(const char *project, const char *verb, json_t *order, Error *error);
void job_close(Job *job);
