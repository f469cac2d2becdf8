// What the parts of the supervisor's loop share.
#pragma once

#include "supervisor/sandbox.h"

typedef struct {
    char id[9];     // random, so that a workload cannot print a question that passes for a real one
    int64_t number; // the gate's
    Host host;
    int64_t asked_at;
    int64_t deadline;
    const char *answer; // NULL while it waits
    pid_t hook;         // 0 once it is reaped
    int hook_output;
} Question;

typedef struct {
    Sandbox *sandbox;
    int64_t deadline; // 0 where there is none, here and below
    int64_t grace_ends;
    int64_t kill_init_at;
    int64_t give_up_at;
    int64_t last_interrupt;
    int64_t paused_at;
    int put_off; // turns that a message has waited for output
    uint64_t checks;
    bool resting;
    bool may_have_stopped_it; // a report of a stop may be the supervisor's own doing
    bool has_begun;           // init is confined, and the command may be running
    bool holds_call;          // the one that made a rule pause the run
    int64_t visitors;         // that init was sent
    int64_t visitors_gone;    // by init's word
    bool is_dormant;          // only init is there, so nothing needs watching
    HeardCall held;
    LIST(Question) questions;
    struct ucred signaller; // who last asked it to end; the terminal has no process
} Loop;

// Who steps in, and why.
typedef struct {
    const char *by; // user, server, signal, rule, tripwire, decoy, hook, trial or timeout
    const struct ucred *process;
    const char *reason;
    const json_t *caller; // a server's: `who` and `token`
} Actor;

// loop.c
void loop_signal_all(const Loop *loop, int number);
void loop_end_run(Loop *loop);
void loop_fail(Loop *loop, const Error *error);

// signals.c
void signals_take(Loop *loop);
// Init reports that the command has stopped.
void signals_on_stopped(Loop *loop, int number);
void signals_stop_run(Loop *loop);

// intervene.c
// Takes `details` over; it may be NULL.
void intervention_record(Sandbox *sandbox, const char *action, const Actor *actor, json_t *details);
bool intervene_pause(Loop *loop, const Actor *actor, Error *error);
bool intervene_resume(Loop *loop, const Actor *actor, Error *error);
// Starts the clock of a server's sandbox.
void intervene_hand_out(Loop *loop, const Actor *actor, json_t *details);
// Ends one as a command would that had done its work.
void intervene_finish(Loop *loop, const Actor *actor);
void intervene_stop(Loop *loop, const Actor *actor);
// Does what a rule, a tripwire or a decoy has asked for, and ends a run that cannot be recorded.
void intervene_on_demand(Loop *loop);

// requests.c: serves one request from another command.
void request_serve(Loop *loop, int *visitor);

// visitors.c: passes a request for `exec`, or for one of init's errands, on to init.
bool visitor_admit(Loop *loop, Visit *visit, const Actor *actor, Error *error);
// Fails if the run is paused, or its record is full.
bool visitor_has_room(const Loop *loop, Error *error);
// From now on, the record is scrubbed of the credentials among these variables.
void visitor_note_secrets(Sandbox *sandbox, const Strings *variables);

// questions.c
// `text` is the gate's.
void question_open(Loop *loop, const char *text);
// Fails if the question has its answer already.
bool question_answer(Loop *loop, Question *question, GateAnswer answer, const Actor *actor,
                     Error *error);
// Denies what has waited too long, and hears the hooks. Returns when to call it next, or 0.
int64_t questions_tend(Loop *loop);
// A port that the policy does not name has no listener until a connection needs one.
void questions_open_port(Loop *loop, uint16_t port);
void questions_close(Loop *loop);
