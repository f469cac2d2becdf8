#include "supervisor/relay.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

enum {
    LONGEST_BLOCK_MICROSECONDS = 10000
};

static void interrupt_only(int number)
{
    (void)number;
}

// The caller's descriptors are shared with other programs, so they cannot be made non-blocking.
// A timer breaks into a call that waits, and the limits keep being watched.
static void break_waits(bool on)
{
    int saved = errno;
    struct timeval period = {0, on ? LONGEST_BLOCK_MICROSECONDS : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    errno = saved;
}

static bool same_file(int left, int right)
{
    struct stat a;
    struct stat b;
    return fstat(left, &a) == 0 && fstat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool open_pipe(Relay *relay, const Identity *identity, int stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    relay->workload_ends[stream] = ends[stream != STDIN_FILENO];
    relay->flows[stream].inner = ends[stream == STDIN_FILENO];
    // As their owner, the workload can open /dev/stdout and its kin.
    return fcntl(relay->flows[stream].inner, F_SETFL, O_NONBLOCK) == 0 &&
           identity_give(identity, ends[0], "");
}

bool relay_open(Relay *relay, const Identity *identity, int64_t record_limit, Error *error)
{
    static const char *const names[] = {NULL, "stdout.log", "stderr.log"};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_only}, NULL);
    relay->terminal_stream = isatty(STDOUT_FILENO)   ? STDOUT_FILENO
                             : isatty(STDERR_FILENO) ? STDERR_FILENO
                                                     : 0;
    relay->interactive = relay->terminal_stream == STDOUT_FILENO && isatty(STDIN_FILENO);
    struct stat output;
    bool discarded =
        !relay->terminal_stream && fstat(STDOUT_FILENO, &output) == 0 && S_ISCHR(output.st_mode);
    relay->merged = same_file(STDOUT_FILENO, STDERR_FILENO) && !discarded;
    relay->unread_input = -1;
    bool ok = true;
    for (int stream = 0; stream < RELAY_STREAMS; stream++) {
        relay->recorded[stream] = attachment_named(names[stream], record_limit);
        relay->flows[stream].inner = relay->workload_ends[stream] = -1;
        if (stream == STDERR_FILENO && relay->merged)
            relay->workload_ends[stream] =
                fcntl(relay->workload_ends[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
        else if (stream == STDIN_FILENO ? !relay->interactive : stream != relay->terminal_stream)
            ok = ok && open_pipe(relay, identity, stream);
    }
    return ok || fail_errno(error, "cannot create the workload's pipes");
}

void relay_drop_workload_ends(Relay *relay)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
        relay->unread_input = take_fd(&relay->workload_ends[STDIN_FILENO]);
    for (int stream = 0; stream < RELAY_STREAMS; stream++)
        close_fd(&relay->workload_ends[stream]);
}

TerminalSettings relay_terminal_settings(const Relay *relay)
{
    int shown = relay->terminal_stream;
    TerminalSettings settings = {.streams = {relay->interactive, shown == STDOUT_FILENO,
                                             shown == STDERR_FILENO || (shown && relay->merged)}};
    // From the background, the modes to be read are those of the shell's line editor.
    settings.has_modes = relay->interactive && in_foreground(STDIN_FILENO) &&
                         tcgetattr(STDIN_FILENO, &settings.modes) == 0;
    if (shown)
        ioctl(shown, TIOCGWINSZ, &settings.size);
    return settings;
}

void relay_attach_terminal(Relay *relay, int master)
{
    fcntl(master, F_SETFL, O_NONBLOCK);
    relay->flows[relay->terminal_stream].inner = master;
    if (relay->interactive)
        relay->flows[STDIN_FILENO].inner = fcntl(master, F_DUPFD_CLOEXEC, 0);
}

void relay_resize(const Relay *relay)
{
    if (relay->terminal_stream)
        terminal_copy_size(relay->terminal_stream, relay->flows[relay->terminal_stream].inner);
}

void relay_wants(Relay *relay, bool started, struct pollfd watched[RELAY_STREAMS])
{
    bool has_input = started && relay->flows[STDIN_FILENO].inner >= 0;
    if (relay->interactive && has_input && !relay->terminal.is_raw) {
        terminal_take(&relay->terminal);
        relay_resize(relay);
    }
    for (int stream = 0; stream < RELAY_STREAMS; stream++) {
        const Flow *flow = &relay->flows[stream];
        bool holds_bytes = flow->start < flow->end;
        bool outer = holds_bytes == (stream != STDIN_FILENO);
        watched[stream] = (struct pollfd){flow->inner < 0 ? -1
                                          : outer         ? stream
                                                          : flow->inner,
                                          holds_bytes ? POLLOUT : POLLIN, 0};
    }
    if (!has_input || (!relay->terminal.is_raw && !in_foreground(STDIN_FILENO)))
        watched[STDIN_FILENO].fd = -1;
}

// Closing the inner end is how the workload learns of either an end of input or a reader that left.
static ssize_t transfer(Flow *flow, int fd, bool writing)
{
    if (fd != flow->inner)
        break_waits(true);
    ssize_t length = writing ? write(fd, flow->bytes + flow->start, flow->end - flow->start)
                             : read(fd, flow->bytes, sizeof flow->bytes);
    if (fd != flow->inner)
        break_waits(false);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
        close_fd(&flow->inner);
    if (length > 0 && writing)
        flow->start += (size_t)length;
    if (length > 0 && !writing) {
        flow->start = 0;
        flow->end = (size_t)length;
    }
    return length;
}

static bool take_in(Relay *relay, int stream, Record *record, Error *error)
{
    Flow *flow = &relay->flows[stream];
    if (transfer(flow, stream == STDIN_FILENO ? stream : flow->inner, false) <= 0)
        return true;
    if (stream == STDIN_FILENO) {
        relay->input_read += (int64_t)flow->end;
        relay->last_key_time = monotonic_now();
        return true;
    }
    if (stream == relay->terminal_stream)
        terminal_note_output(&relay->terminal, flow->bytes, flow->end);
    return attachment_add(record, &relay->recorded[stream], flow->bytes, flow->end, error);
}

bool relay_move(Relay *relay, const struct pollfd watched[RELAY_STREAMS], Record *record,
                Error *error)
{
    for (int stream = 0; stream < RELAY_STREAMS; stream++) {
        Flow *flow = &relay->flows[stream];
        if (!watched[stream].revents || flow->inner < 0)
            continue;
        if (flow->start < flow->end)
            transfer(flow, watched[stream].fd, true);
        else if (!take_in(relay, stream, record, error))
            return false;
    }
    return true;
}

// A file on stdin is left where the workload stopped reading, as it would be outside.
void relay_end_input(Relay *relay)
{
    Flow *flow = &relay->flows[STDIN_FILENO];
    int in_pipe;
    if (relay->unread_input >= 0 && ioctl(relay->unread_input, FIONREAD, &in_pipe) == 0) {
        // The workload can add to its own pipe, so never wind back past what was read.
        int64_t unread = in_pipe + (int64_t)(flow->end - flow->start);
        lseek(STDIN_FILENO, -(unread < relay->input_read ? unread : relay->input_read), SEEK_CUR);
    }
    close_fd(&relay->unread_input);
    close_fd(&flow->inner);
}

bool relay_has_output(const Relay *relay)
{
    return relay->flows[STDOUT_FILENO].inner >= 0 || relay->flows[STDERR_FILENO].inner >= 0;
}

bool relay_close(Relay *relay, Record *record, bool abrupt, Error *error)
{
    relay_end_input(relay);
    terminal_close(&relay->terminal, abrupt);
    bool ok = true;
    for (int stream = STDOUT_FILENO; stream < RELAY_STREAMS; stream++) {
        Flow *flow = &relay->flows[stream];
        while (ok && flow->inner >= 0 && transfer(flow, flow->inner, false) > 0)
            ok = attachment_add(record, &relay->recorded[stream], flow->bytes, flow->end, error);
        close_fd(&flow->inner);
        ok = attachment_finish(record, &relay->recorded[stream], error) && ok;
    }
    return ok;
}
