#include "vm/link.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_FROM_DRIVER (33 * MIB) // orders
#define HEAD_SIZE (3 * sizeof(uint32_t))

GuestLink link_open(int fd, bool is_guest)
{
    size_t largest = is_guest ? LARGEST_FROM_DRIVER : LINK_CHUNK;
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return (GuestLink){fd, largest, buffer_with_maximum(largest + (size_t)4 * LINK_CHUNK),
                       .out = buffer_with_maximum(2 * LARGEST_FROM_DRIVER)};
}

void link_send(GuestLink *link, FrameKind kind, uint32_t id, const void *bytes, size_t length)
{
    uint32_t head[] = {kind, id, (uint32_t)length};
    buffer_add(&link->out, head, sizeof head);
    if (length)
        buffer_add(&link->out, bytes, length);
    link->is_garbled |= link->out.overflowed;
}

void link_flush(GuestLink *link)
{
    size_t sent = 0;
    for (ssize_t length = 1; length > 0 && sent < link->out.length;) {
        length = write(link->fd, link->out.data + sent, link->out.length - sent);
        sent += length > 0 ? (size_t)length : 0;
    }
    if (sent)
        buffer_drop_front(&link->out, sent);
}

void link_fill(GuestLink *link)
{
    if (link->taken)
        buffer_drop_front(&link->in, link->taken);
    link->taken = 0;
    char *room = buffer_room(&link->in, (size_t)2 * LINK_CHUNK);
    ssize_t length = room ? read(link->fd, room, (size_t)2 * LINK_CHUNK) : 0;
    if (length > 0)
        buffer_extend(&link->in, (size_t)length);
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        link->is_closed = true;
}

bool link_next(GuestLink *link, Frame *frame)
{
    size_t waiting = link->in.length - link->taken;
    uint32_t head[3];
    if (waiting < HEAD_SIZE || link->is_garbled)
        return false;
    memcpy(head, link->in.data + link->taken, HEAD_SIZE);
    link->is_garbled = head[0] > FRAME_PING || head[2] > link->largest_frame;
    if (link->is_garbled || waiting - HEAD_SIZE < head[2])
        return false;
    *frame = (Frame){head[0], head[1], head[2], link->in.data + link->taken + HEAD_SIZE};
    link->taken += HEAD_SIZE + frame->length;
    return true;
}

bool frame_holds(const Frame *frame, void *value, size_t size)
{
    if (frame->length == size)
        memcpy(value, frame->bytes, size);
    return frame->length == size;
}
