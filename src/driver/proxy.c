#include "driver/proxy.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define LARGEST_START (33 * MIB)

bool proxy_open(Proxy *proxy, Tunnel *tunnel, int channel, int orders, const int *pipes,
                Error *error)
{
    __attribute__((cleanup(orders_free))) Orders given = {0};
    proxy->channel = channel;
    if (!orders_load(orders, &given, error))
        return false;
    proxy->terminal = given.settings.terminal;
    int fds[TERMINAL_PLACE];
    for (int place = 0; place < TERMINAL_PLACE; place++)
        fds[place] = proxy->terminal.streams[place] ? -1 : *pipes++;
    bool is_merged = is_same_file(fds[STDOUT_FILENO], fds[STDERR_FILENO]);
    if (is_merged)
        close_fd(&fds[STDERR_FILENO]);
    for (uint32_t place = 0; place < TERMINAL_PLACE; place++)
        if (fds[place] >= 0)
            tunnel_add(tunnel, proxy->id + place, fds[place], place ? STREAM_SINK : STREAM_SOURCE);
    AUTO_BUFFER Buffer start = buffer_with_maximum(LARGEST_START);
    buffer_add(&start, &is_merged, 1);
    if (lseek(orders, 0, SEEK_SET) < 0 || !read_all(orders, &start))
        return fail_errno(error, "cannot read the guest's orders");
    link_send(&tunnel->link, FRAME_START, proxy->id, start.data, start.length);
    return true;
}

// The guest's terminal does all the editing, so this one passes bytes as they are. By these two
// modes the supervisor tells whether a command that is not interactive wants keys.
static void set_modes(int terminal, bool wants_keys)
{
    struct termios modes;
    if (tcgetattr(terminal, &modes) < 0)
        return;
    cfmakeraw(&modes);
    modes.c_lflag |= wants_keys ? 0 : ICANON | ECHO;
    tcsetattr(terminal, TCSANOW, &modes);
}

static int open_terminal(const Proxy *proxy, Tunnel *tunnel)
{
    AUTO_CLOSE int master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
    int inner = master < 0 || ioctl(master, TIOCSPTLCK, &(int){0}) < 0
                    ? -1
                    : ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (inner < 0)
        return -1;
    set_modes(inner, proxy->terminal.streams[STDIN_FILENO]);
    ioctl(inner, TIOCSWINSZ, &proxy->terminal.size);
    tunnel_add(tunnel, proxy->id + TERMINAL_PLACE, inner, STREAM_TERMINAL);
    return take_fd(&master);
}

static void on_started(Proxy *proxy, Tunnel *tunnel, const Message *told)
{
    Message started = {.kind = MESSAGE_STARTED, .value = told->value, .bytes = told->bytes};
    PassedFds passed = {0};
    const bool *streams = proxy->terminal.streams;
    if (streams[STDOUT_FILENO] || streams[STDERR_FILENO])
        passed.fds[passed.count++] = open_terminal(proxy, tunnel);
    proxy->has_started = true;
    if (!channel_send(proxy->channel, &started, sizeof started, &passed))
        message_send_failure(proxy->channel, &(Error){.text = "cannot create one more terminal"});
    passed_fds_close(&passed);
}

// The supervisor may answer each one, and the two must never wait on each other's full channel.
static void on_stopped(const Proxy *proxy, int number)
{
    if (poll(&(struct pollfd){proxy->channel, POLLOUT, 0}, 1, 0) > 0)
        message_send(proxy->channel, MESSAGE_STOPPED, number, NULL);
}

static void on_failed(Proxy *proxy, Message *message)
{
    Error error;
    proxy->has_failed = true;
    message->text[sizeof message->text - 1] = '\0';
    AUTO_FREE char *safe = text_for_terminal(message->text);
    error_set(&error, "in the guest: %s", safe);
    error.code = message->value;
    message_send_failure(proxy->channel, &error);
}

static int64_t at_most(int64_t told, int64_t most)
{
    return told < 0 ? 0 : told < most ? told : most;
}

static void on_exited(Proxy *proxy, Tunnel *tunnel, const Message *message)
{
    int status = message->value;
    int64_t sent = tunnel_input_moved(tunnel);
    EACH (stream, &tunnel->streams)
        if (stream_belongs(stream, proxy->id))
            stream_lose_patience(stream);
    proxy->has_exited = true;
    proxy->exited =
        (Message){.kind = MESSAGE_EXITED,
                  .value = WIFSIGNALED(status) ? (int)at_most(WTERMSIG(status), SIGRTMAX)
                                               : W_EXITCODE(WEXITSTATUS(status), 0),
                  .bytes = at_most(message->bytes, tunnel->blueprint->facts.memory),
                  .input = sent - at_most(message->input, sent),
                  .reached = message->reached & (LIMIT_MEMORY | LIMIT_DISK | LIMIT_PIDS)};
}

// Of all that an init may say, a guest gets to say only this much.
static void on_message(Proxy *proxy, Tunnel *tunnel, Message *message)
{
    if (message->kind == MESSAGE_STARTED && !proxy->has_started)
        on_started(proxy, tunnel, message);
    else if (message->kind == MESSAGE_STOPPED && proxy->id == MAIN_COMMAND)
        on_stopped(proxy, message->value);
    else if (message->kind == MESSAGE_FAILED && !proxy->has_failed)
        on_failed(proxy, message);
    else if (message->kind == MESSAGE_EXITED)
        on_exited(proxy, tunnel, message);
}

void proxy_hear(Proxy *proxy, Tunnel *tunnel, const Frame *frame)
{
    Message message;
    char wants_keys;
    const Stream *terminal = tunnel_find(tunnel, proxy->id + TERMINAL_PLACE);
    if (frame->kind == FRAME_MESSAGE && frame_holds(frame, &message, sizeof message))
        on_message(proxy, tunnel, &message);
    else if (frame->kind == FRAME_KEYS && frame_holds(frame, &wants_keys, 1) && terminal)
        set_modes(terminal->fd, wants_keys || proxy->terminal.streams[STDIN_FILENO]);
    else if (frame->kind == FRAME_LEAVE && proxy->id != MAIN_COMMAND)
        proxy_close(proxy, tunnel);
}

bool proxy_follow_terminal(Proxy *proxy, Tunnel *tunnel)
{
    const Stream *terminal = tunnel_find(tunnel, proxy->id + TERMINAL_PLACE);
    struct winsize size;
    if (terminal && ioctl(terminal->fd, TIOCGWINSZ, &size) == 0 &&
        memcmp(&size, &proxy->terminal.size, sizeof size) != 0) {
        proxy->terminal.size = size;
        link_send(&tunnel->link, FRAME_RESIZE, proxy->id, &size, sizeof size);
    }
    return terminal != NULL;
}

bool proxy_is_done(const Proxy *proxy, const Tunnel *tunnel)
{
    EACH (stream, &tunnel->streams)
        if (stream_belongs(stream, proxy->id) && stream->writes && stream->pending.length)
            return false;
    return proxy->has_exited;
}

void proxy_close(Proxy *proxy, Tunnel *tunnel)
{
    EACH (stream, &tunnel->streams)
        if (stream_belongs(stream, proxy->id))
            stream->reads = stream->writes = false;
    link_send(&tunnel->link, FRAME_LEAVE, proxy->id, NULL, 0);
    close_fd(&proxy->channel);
}
