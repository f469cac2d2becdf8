// The signals that the caller, or its terminal, sends to the supervisor.
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "supervisor/loop.h"

#define GRACE (5 * SECOND) // from a request to stop until the kill
#define KEY_IS_RECENT (2 * SECOND)

// Nothing watches the polled limits meanwhile, so every process is stopped too.
static void suspend(Loop *loop, pid_t whom)
{
    loop_signal_all(loop, SIGSTOP);
    terminal_release(&loop->sandbox->relay.terminal);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    kill(whom, SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    loop->may_have_stopped_it = true;
    loop->sandbox->relay.last_key_time = 0;
    loop_signal_all(loop, SIGCONT);
}

// A workload that could suspend its supervisor at will could outrun it, so that takes a key press.
void signals_on_stopped(Loop *loop, int number)
{
    const Relay *relay = &loop->sandbox->relay;
    if (!relay->has_keys || (number == SIGSTOP && loop->may_have_stopped_it))
        return;
    if (monotonic_now() - relay->last_key_time < KEY_IS_RECENT)
        suspend(loop, 0);            // the caller's whole job, as the key would have
    else if (relay->terminal.is_raw) // no key could reach it
        message_send(loop->sandbox->channel, MESSAGE_SIGNAL, SIGCONT, NULL);
}

void signals_stop_run(Loop *loop)
{
    intervene_stop(loop, &(Actor){"signal", loop->signaller.pid ? &loop->signaller : NULL});
    loop_end_run(loop);
}

// A request to end is passed on, so that the command can tidy up; one that it ignores is enforced.
static void on_ending_signal(Loop *loop, const struct signalfd_siginfo *received)
{
    Sandbox *sandbox = loop->sandbox;
    int number = (int)received->ssi_signo;
    int64_t now = monotonic_now();
    bool insists = number == SIGINT && loop->last_interrupt && now - loop->last_interrupt < SECOND;
    loop->signaller = (struct ucred){(pid_t)received->ssi_pid, received->ssi_uid};
    if (insists || sandbox->tenancy || !loop->has_begun || sandbox->emptied || loop->paused_at)
        signals_stop_run(loop);
    else
        message_send(sandbox->channel, MESSAGE_SIGNAL, number, NULL);
    if (number == SIGINT)
        loop->last_interrupt = now;
    else if (!loop->grace_ends)
        loop->grace_ends = now + GRACE;
}

void signals_take(Loop *loop)
{
    Sandbox *sandbox = loop->sandbox;
    struct signalfd_siginfo received;
    if (read(sandbox->signals, &received, sizeof received) != sizeof received)
        return;
    int number = (int)received.ssi_signo;
    if (number == SIGWINCH)
        relay_resize(&sandbox->relay);
    else if (number == SIGTSTP && loop->has_begun)
        suspend(loop, getpid());
    else if (number == SIGINT || number == SIGTERM || number == SIGHUP)
        on_ending_signal(loop, &received);
    else if (number != SIGTSTP && loop->has_begun && !loop->paused_at)
        message_send(sandbox->channel, MESSAGE_SIGNAL, number, NULL);
}
