// The model server that a plan starts itself, in a sandbox with no way out.
#pragma once

#include "eval/evaluation.h"
#include "eval/session.h"

typedef struct {
    Evaluation *evaluation;
    Session session;
    Finish finish;
    pthread_t thread;
    bool is_running;
    Error death; // why it ended unasked, or empty
    atomic_bool is_ready, is_wanted_no_more;
} Serving;

// Sets evaluation->server, with a digest of each file of the weights.
bool serving_describe(Evaluation *evaluation, Error *error);
// Returns once it answers, or the evaluation has halted.
void serving_start(Serving *serving, Evaluation *evaluation);
// Adds what its sandbox recorded to evaluation->server.
void serving_stop(Serving *serving);
