#include "vm/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define WINDOW (256 * KIB)
#define MOST_DRAINED (16 * MIB) // more than any pipe or socket holds
#define LONGEST_STALL (3 * SECOND)

Stream stream_open(uint32_t id, int fd, StreamKind kind)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return (Stream){.id = id,
                    .fd = fd,
                    .kind = kind,
                    .reads = kind != STREAM_SINK,
                    .writes = kind != STREAM_SOURCE,
                    .credit = WINDOW,
                    .pending = buffer_with_maximum(WINDOW)};
}

static bool may_read(const Stream *stream, const GuestLink *link)
{
    return stream->reads && stream->credit && link->out.length < WINDOW;
}

struct pollfd stream_wants(const Stream *stream, const GuestLink *link)
{
    short events = (short)((may_read(stream, link) ? POLLIN : 0) |
                           (stream->writes && stream->pending.length ? POLLOUT : 0));
    return (struct pollfd){events ? stream->fd : -1, events, 0};
}

static void refuse(Stream *stream, GuestLink *link)
{
    if (stream->writes)
        link_send(link, FRAME_REFUSE, stream->id, NULL, 0);
    stream->writes = false;
    buffer_free(&stream->pending);
}

static void end_reading(Stream *stream, GuestLink *link)
{
    link_send(link, FRAME_END, stream->id, NULL, 0);
    stream->reads = false;
}

void stream_tell_modes(Stream *stream, GuestLink *link)
{
    struct termios modes;
    if (!stream->tells_modes || tcgetattr(stream->fd, &modes) < 0)
        return;
    bool wants_keys = (modes.c_lflag & (ICANON | ECHO)) != (ICANON | ECHO);
    if (wants_keys != stream->wants_keys)
        link_send(link, FRAME_KEYS, stream->id - TERMINAL_PLACE, &wants_keys, 1);
    stream->wants_keys = wants_keys;
}

static bool read_some(Stream *stream, GuestLink *link)
{
    static char chunk[LINK_CHUNK];
    ssize_t length =
        read(stream->fd, chunk, stream->credit < sizeof chunk ? stream->credit : sizeof chunk);
    if (length > 0) {
        stream_tell_modes(stream, link); // the echo must be off before a prompt shows
        link_send(link, FRAME_DATA, stream->id, chunk, (size_t)length);
        stream->credit -= (size_t)length;
        stream->moved += length;
        if (stream->last_bytes && stream->last_bytes <= (size_t)length)
            end_reading(stream, link);
        else if (stream->last_bytes)
            stream->last_bytes -= (size_t)length;
    } else if (length == 0 || errno != EAGAIN || stream->last_bytes) {
        if (length < 0 && errno == ECONNRESET)
            link_send(link, FRAME_REFUSE, stream->id, NULL, 0);
        end_reading(stream, link);
    }
    return length > 0;
}

static void write_some(Stream *stream, GuestLink *link)
{
    Buffer *pending = &stream->pending;
    ssize_t length = pending->length ? write(stream->fd, pending->data, pending->length) : 0;
    if (length < 0 && errno != EAGAIN)
        refuse(stream, link);
    if (length > 0) {
        buffer_drop_front(pending, (size_t)length);
        stream->owed += (size_t)length;
        stream->moved += length;
    }
    if (stream->owed >= WINDOW / 4) {
        link_send(link, FRAME_CREDIT, stream->id, &(uint32_t){(uint32_t)stream->owed},
                  sizeof(uint32_t));
        stream->owed = 0;
    }
    if (stream->has_heard_end && !pending->length) {
        stream->writes = false;
        if (stream->kind == STREAM_SOCKET && stream->reads)
            shutdown(stream->fd, SHUT_WR);
    }
}

// A connection that was cut must not look as if it had ended well.
static void hear_refusal(Stream *stream)
{
    stream->reads = false;
    if (stream->kind == STREAM_SOCKET)
        setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                   sizeof(struct linger));
}

void stream_lose_patience(Stream *stream)
{
    if (stream->kind == STREAM_SOCKET)
        stream->cut_at = monotonic_now() + LONGEST_STALL;
}

static void cut(Stream *stream, GuestLink *link)
{
    hear_refusal(stream);
    stream->writes = false;
    close_fd(&stream->fd); // at once: the guest goes on to wait for unsent bytes
    link_send(link, FRAME_REFUSE, stream->id, NULL, 0);
}

void stream_pump(Stream *stream, GuestLink *link)
{
    int64_t moved = stream->moved;
    if (stream->writes)
        write_some(stream, link);
    while (may_read(stream, link) && read_some(stream, link) && stream->last_bytes)
        continue;
    if (!stream->cut_at || stream_is_over(stream))
        return;
    if (stream->moved != moved)
        stream_lose_patience(stream);
    else if (monotonic_now() >= stream->cut_at)
        cut(stream, link);
}

void stream_hear(Stream *stream, GuestLink *link, const Frame *frame)
{
    uint32_t credit;
    if (frame->kind == FRAME_DATA && stream->writes)
        link->is_garbled |= !buffer_add(&stream->pending, frame->bytes, frame->length);
    else if (frame->kind == FRAME_END)
        stream->has_heard_end = true;
    else if (frame->kind == FRAME_REFUSE)
        hear_refusal(stream);
    else if (frame->kind == FRAME_CREDIT && frame_holds(frame, &credit, sizeof credit))
        stream->credit += credit < WINDOW - stream->credit ? credit : WINDOW - stream->credit;
    if (stream->writes)
        write_some(stream, link);
}

void stream_drain(Stream *stream, GuestLink *link)
{
    if (!stream->last_bytes)
        stream->last_bytes = MOST_DRAINED;
    if (stream->kind == STREAM_SOCKET)
        stream->writes = false;
    refuse(stream, link);
    stream_lose_patience(stream);
    stream_pump(stream, link);
}

bool stream_is_over(const Stream *stream)
{
    return !stream->reads && !stream->writes;
}

void stream_close(Stream *stream)
{
    close_fd(&stream->fd);
    buffer_free(&stream->pending);
}
