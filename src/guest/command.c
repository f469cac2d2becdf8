#include "guest/command.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"

// Yields the command's end. As its owner, the command can open /dev/stdout and its kin.
static int open_pipe(Tunnel *tunnel, const GuestFacts *facts, uint32_t command, uint32_t place)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0 || fchown(ends[0], facts->uid, facts->gid) < 0)
        return -1;
    bool is_input = place == STDIN_FILENO;
    tunnel_add(tunnel, command + place, ends[is_input], is_input ? STREAM_SINK : STREAM_SOURCE);
    return ends[!is_input];
}

// The first two of `passed` are the orders and the channel.
static bool hand_to_init(Cell *cell, int init, const PassedFds *passed, const bool *is_terminal,
                         Error *error)
{
    if (cell->init)
        return message_send(init, MESSAGE_EXEC, 0, passed) ||
               fail_errno(error, "cannot reach init");
    int fds[] = {[INIT_CHANNEL_FD] = passed->fds[1], [INIT_ORDERS_FD] = passed->fds[0]};
    for (size_t place = 0, next = 2; place < TERMINAL_PLACE; place++)
        fds[place] = passed->fds[is_terminal[place] ? 0 : next++];
    return cell_start(cell, fds, error);
}

bool command_start(GuestCommand *command, Tunnel *tunnel, Cell *cell, int init, const Frame *start,
                   Error *error)
{
    __attribute__((cleanup(orders_free))) Orders orders = {0};
    __attribute__((cleanup(passed_fds_close)))
    PassedFds passed = {{memfd_create("orders", MFD_CLOEXEC), -1}, 2};
    int ends[2];
    *command = (GuestCommand){start->id, -1, -1};
    if (!write_all(passed.fds[0], start->bytes + 1, start->length - 1) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot prepare a command");
    command->channel = ends[0];
    passed.fds[1] = ends[1];
    if (!orders_load(passed.fds[0], &orders, error))
        return false;
    const bool *is_terminal = orders.settings.terminal.streams;
    command->is_interactive = is_terminal[STDIN_FILENO];
    for (uint32_t place = 0; place < TERMINAL_PLACE; place++) {
        if (is_terminal[place])
            continue;
        int fd = place == STDERR_FILENO && start->bytes[0]
                     ? fcntl(passed.fds[passed.count - 1], F_DUPFD_CLOEXEC, 0)
                     : open_pipe(tunnel, cell->facts, command->id, place);
        if (fd < 0)
            return fail_errno(error, "cannot create a command's pipes");
        passed.fds[passed.count++] = fd;
        if (command->id == MAIN_COMMAND && place == STDIN_FILENO)
            command->input = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    return hand_to_init(cell, init, &passed, is_terminal, error);
}

static void end(GuestCommand *command, Tunnel *tunnel)
{
    command->has_ended = true;
    close_fd(&command->channel);
    EACH (stream, &tunnel->streams)
        if (stream_belongs(stream, command->id))
            stream_drain(stream, &tunnel->link);
}

void command_hear_driver(GuestCommand *command, Tunnel *tunnel, const Frame *frame)
{
    const Stream *terminal = tunnel_find(tunnel, command->id + TERMINAL_PLACE);
    struct winsize size;
    if (frame->kind == FRAME_MESSAGE)
        send(command->channel, frame->bytes, frame->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (frame->kind == FRAME_RESIZE && terminal && frame_holds(frame, &size, sizeof size))
        ioctl(terminal->fd, TIOCSWINSZ, &size);
    if (frame->kind != FRAME_LEAVE)
        return;
    EACH (stream, &tunnel->streams)
        if (stream_belongs(stream, command->id))
            stream->reads = stream->writes = false;
    end(command, tunnel);
}

void command_hear_init(GuestCommand *command, Tunnel *tunnel)
{
    Message message;
    PassedFds passed = {0};
    bool is_heard = message_receive(command->channel, &message, &passed);
    if (!is_heard || message.kind == MESSAGE_EXITED) {
        int unread = 0;
        ioctl(command->input, FIONREAD, &unread);
        command->last_word = is_heard ? message : (Message){0};
        command->last_word.input = tunnel_input_moved(tunnel) - unread;
        end(command, tunnel);
        return;
    }
    // What it wrote before it stopped should be on the screen first.
    Stream *terminal = tunnel_find(tunnel, command->id + TERMINAL_PLACE);
    if (terminal)
        stream_pump(terminal, &tunnel->link);
    link_send(&tunnel->link, FRAME_MESSAGE, command->id, &message, sizeof message);
    if (message.kind == MESSAGE_STARTED && passed.count) {
        uint32_t id = command->id + TERMINAL_PLACE;
        tunnel_add(tunnel, id, passed.fds[--passed.count], STREAM_TERMINAL);
        tunnel_find(tunnel, id)->tells_modes = !command->is_interactive;
    }
    passed_fds_close(&passed);
}

bool command_tend(GuestCommand *command, Tunnel *tunnel)
{
    Stream *terminal = tunnel_find(tunnel, command->id + TERMINAL_PLACE);
    if (terminal)
        stream_tell_modes(terminal, &tunnel->link);
    EACH (stream, &tunnel->streams)
        if (stream_belongs(stream, command->id) && stream->last_bytes && stream->reads)
            return false;
    return command->has_ended;
}
