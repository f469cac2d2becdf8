// The supervisor's loop: init's messages, the caller's signals, the streams and the limits.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "supervisor/sandbox.h"

#define GRACE (5 * SECOND) // from a request to stop until the kill
#define INIT_PATIENCE                                                                              \
    (250 * MILLISECOND)      // for init to end the processes itself, and count their use
#define LAST_DELIVERY SECOND // for output that nobody reads, after a forced ending
#define KEY_IS_RECENT (2 * SECOND)
enum {
    MOST_PUT_OFF = 8
};

typedef struct {
    Sandbox *sandbox;
    int64_t deadline; // 0 where there is none, here and below
    int64_t grace_ends;
    int64_t kill_init_at;
    int64_t give_up_at;
    int64_t last_interrupt;
    int put_off; // turns that a message has waited for output
    uint64_t checks;
    bool resting;
    bool may_have_stopped_it; // a report of a stop may be the supervisor's own doing
} Watch;

static void signal_all(const Watch *watch, int number)
{
    message_send(watch->sandbox->channel, MESSAGE_SIGNAL_ALL, number, NULL);
}

static void end_run(Watch *watch)
{
    Sandbox *sandbox = watch->sandbox;
    if (watch->give_up_at)
        return;
    signal_all(watch, SIGKILL);
    watch->kill_init_at = monotonic_now() + (sandbox->started ? INIT_PATIENCE : 0);
    watch->give_up_at = watch->kill_init_at + LAST_DELIVERY;
}

static void end_run_for(Watch *watch, const char *reason, int exit_code)
{
    outcome_force(watch->sandbox, reason, exit_code);
    end_run(watch);
}

static void end_run_failed(Watch *watch, const Error *error)
{
    outcome_fail(watch->sandbox, error);
    end_run(watch);
}

void kill_sandbox(Sandbox *sandbox)
{
    if (sandbox->init > 0) {
        kill(sandbox->init, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(sandbox->init, NULL, 0));
    }
    sandbox->init = 0;
    sandbox->emptied = true;
}

// Nothing watches the polled limits meanwhile, so every process is stopped too.
static void suspend(Watch *watch, pid_t whom)
{
    signal_all(watch, SIGSTOP);
    terminal_release(&watch->sandbox->relay.terminal);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    kill(whom, SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    watch->may_have_stopped_it = true;
    watch->sandbox->relay.last_key_time = 0;
    signal_all(watch, SIGCONT);
}

// A workload that could suspend its supervisor at will could outrun it, so that takes a key press.
static void on_stopped(Watch *watch, int number)
{
    const Relay *relay = &watch->sandbox->relay;
    if (!relay->has_keys || (number == SIGSTOP && watch->may_have_stopped_it))
        return;
    if (monotonic_now() - relay->last_key_time < KEY_IS_RECENT)
        suspend(watch, 0);           // the caller's whole job, as the key would have
    else if (relay->terminal.is_raw) // no key could reach it
        message_send(watch->sandbox->channel, MESSAGE_SIGNAL, SIGCONT, NULL);
}

static void on_ready(Sandbox *sandbox, const Message *message, PassedFds *passed)
{
    sandbox->ready = *message;
    sandbox->meter.storage = passed->fds[0];
    sandbox->meter.proc = passed->fds[1];
    passed->count = 0;
    if (message->value & BUILT_ON_DISK)
        disk_watch_add(&sandbox->meter.disks, sandbox->changes_folder, message->bytes);
    else
        sandbox->meter.storage_baseline = message->bytes;
}

static void on_started(Watch *watch, int exec_error, PassedFds *passed)
{
    Sandbox *sandbox = watch->sandbox;
    if (passed->count && sandbox->relay.terminal_stream)
        relay_attach_terminal(&sandbox->relay, passed->fds[--passed->count]);
    sandbox->started = true;
    sandbox->exec_error = exec_error;
    watch->deadline = sandbox->policy->timeout ? monotonic_now() + sandbox->policy->timeout : 0;
    meter_start(&sandbox->meter);
    Error error;
    if (!record_controls(sandbox, &error))
        end_run_failed(watch, &error);
}

static void on_message(Watch *watch)
{
    Sandbox *sandbox = watch->sandbox;
    Message message;
    PassedFds passed = {0};
    if (!message_receive(sandbox->channel, &message, &passed)) {
        kill_sandbox(sandbox);
    } else if (message.kind == MESSAGE_READY && passed.count == 2 && !sandbox->ready.kind) {
        on_ready(sandbox, &message, &passed);
    } else if (message.kind == MESSAGE_STARTED && !sandbox->started) {
        on_started(watch, message.value, &passed);
    } else if (message.kind == MESSAGE_STOPPED) {
        on_stopped(watch, message.value);
    } else if (message.kind == MESSAGE_EXITED) {
        sandbox->exited = message;
        sandbox->emptied = true;
    } else if (message.kind == MESSAGE_FAILED) {
        Error error;
        error_set(&error, "%s", message.text);
        end_run_failed(watch, &error);
    }
    passed_fds_close(&passed);
}

// A request to end is passed on, so that the command can tidy up; one that it ignores is enforced.
static void on_ending_signal(Watch *watch, int number)
{
    Sandbox *sandbox = watch->sandbox;
    int64_t now = monotonic_now();
    bool insists =
        number == SIGINT && watch->last_interrupt && now - watch->last_interrupt < SECOND;
    if (insists || !sandbox->started || sandbox->emptied)
        end_run_for(watch, "stopped", EXIT_REFUSED);
    else
        message_send(sandbox->channel, MESSAGE_SIGNAL, number, NULL);
    if (number == SIGINT)
        watch->last_interrupt = now;
    else if (!watch->grace_ends)
        watch->grace_ends = now + GRACE;
}

static void on_signal(Watch *watch)
{
    struct signalfd_siginfo received;
    if (read(watch->sandbox->signals, &received, sizeof received) != sizeof received)
        return;
    int number = (int)received.ssi_signo;
    if (number == SIGWINCH)
        relay_resize(&watch->sandbox->relay);
    else if (number == SIGTSTP && watch->sandbox->started)
        suspend(watch, getpid());
    else if (number == SIGINT || number == SIGTERM || number == SIGHUP)
        on_ending_signal(watch, number);
    else if (number != SIGTSTP && watch->sandbox->started)
        message_send(watch->sandbox->channel, MESSAGE_SIGNAL, number, NULL);
}

static void on_gate(Watch *watch)
{
    Sandbox *sandbox = watch->sandbox;
    Error error = {.text = "the gate ended before the workload did"};
    if (!gate_take_report(&sandbox->gate, &sandbox->record, &error) || sandbox->gate.is_done)
        end_run_failed(watch, &error);
    gate_show_notices(&sandbox->gate, sandbox->relay.terminal.is_raw, false);
}

static void check_limits(Watch *watch)
{
    Meter *meter = &watch->sandbox->meter;
    if (watch->checks++ == 0)
        release_code_pages();
    Limit over = meter_check(meter);
    outcome_force_limit(watch->sandbox, over);
    if (over)
        end_run(watch);
    else if (meter->must_rest || watch->resting)
        signal_all(watch, meter->must_rest ? SIGSTOP : SIGCONT);
    watch->resting = meter->must_rest;
    watch->may_have_stopped_it |= watch->resting;
}

// True if the time has come; otherwise it may become the next time to wake.
static bool is_due(int64_t time, int64_t now, int64_t *wake)
{
    if (time > now && time < *wake)
        *wake = time;
    return time && time <= now;
}

// Returns how long the loop may wait.
static int64_t keep_time(Watch *watch)
{
    Sandbox *sandbox = watch->sandbox;
    int64_t now = monotonic_now();
    int64_t wake = now + 100 * MILLISECOND;
    if (sandbox->emptied)
        return wake - now;
    if (sandbox->started && !watch->give_up_at && now >= sandbox->meter.next_check)
        check_limits(watch);
    is_due(sandbox->meter.next_check, now, &wake);
    if (is_due(watch->deadline, now, &wake))
        end_run_for(watch, "timeout", EXIT_TIMEOUT);
    if (is_due(watch->grace_ends, now, &wake))
        end_run_for(watch, "stopped", EXIT_REFUSED);
    if (is_due(watch->kill_init_at, now, &wake))
        kill(sandbox->init, SIGKILL);
    return wake - now;
}

// A run that ended by itself waits for its reader, however slow.
static bool is_over(const Watch *watch)
{
    bool out_of_time = watch->give_up_at && monotonic_now() >= watch->give_up_at;
    return watch->sandbox->emptied && (!relay_has_output(&watch->sandbox->relay) || out_of_time);
}

void watch(Sandbox *sandbox)
{
    Watch watch = {.sandbox = sandbox};
    while (!is_over(&watch)) {
        struct timespec wait = as_timespec(keep_time(&watch));
        struct pollfd watched[RELAY_FLOWS + 3];
        struct pollfd *channel = &watched[RELAY_FLOWS];
        struct pollfd *signals = channel + 1;
        struct pollfd *gate = channel + 2;
        *gate = (struct pollfd){sandbox->gate.is_done ? -1 : sandbox->gate.channel, POLLIN, 0};
        relay_wants(&sandbox->relay, sandbox->started, watched);
        *channel = (struct pollfd){sandbox->emptied ? -1 : sandbox->channel, POLLIN, 0};
        *signals = (struct pollfd){sandbox->signals, POLLIN, 0};
        if (ppoll(watched, COUNT(watched), &wait, NULL) <= 0)
            continue;
        if (gate->revents)
            on_gate(&watch);
        Error error;
        if (!relay_move(&sandbox->relay, watched, &sandbox->record, &error))
            end_run_failed(&watch, &error);
        // What the workload wrote before it stopped should be on the screen first.
        if (channel->revents &&
            !(sandbox->relay.terminal_stream && watched[sandbox->relay.terminal_stream].revents &&
              watch.put_off++ < MOST_PUT_OFF)) {
            watch.put_off = 0;
            on_message(&watch);
        }
        if (signals->revents)
            on_signal(&watch);
        if (sandbox->emptied)
            relay_end_input(&sandbox->relay);
    }
}
