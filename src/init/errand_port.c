#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "init/errand.h"

static int connect_to(const void *address, socklen_t size)
{
    AUTO_CLOSE int fd =
        socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, address, size) == 0 ? take_fd(&fd) : -1;
}

static int dial(uint16_t port)
{
    struct sockaddr_in v4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = connect_to(&v4, sizeof v4);
    fd = fd >= 0 ? fd : connect_to(&v6, sizeof v6);
    errno = ECONNREFUSED;
    return fd;
}

// A server may answer before it has read all, so neither direction waits for the other.
static bool relay(int server)
{
    static char sent[64 * KIB], received[64 * KIB];
    ssize_t start = 0, end = 0;
    for (int input = STDIN_FILENO;;) {
        struct pollfd polled[] = {{server, start < end ? POLLIN | POLLOUT : POLLIN, 0},
                                  {start < end ? -1 : input, POLLIN, 0}};
        poll(polled, COUNT(polled), -1);
        if (polled[0].revents & ~POLLOUT) {
            ssize_t length = read(server, received, sizeof received);
            if (length <= 0 || !write_all(STDOUT_FILENO, received, (size_t)length))
                return length == 0 || errno == ECONNRESET;
        } else if (polled[0].revents) {
            ssize_t length =
                send(server, sent + start, (size_t)(end - start), MSG_DONTWAIT | MSG_NOSIGNAL);
            start = length >= 0 ? start + length : errno == EAGAIN ? start : end;
        } else if (polled[1].revents) {
            start = 0;
            end = read(input, sent, sizeof sent);
            input = end > 0 ? input : -1;
        }
    }
}

bool errand_dial(const char *path, char **rest)
{
    (void)rest;
    AUTO_CLOSE int server = dial((uint16_t)strtoul(path_name(path), NULL, 10));
    return server >= 0 && entry_end() && fflush(stdout) == 0 && relay(server);
}
