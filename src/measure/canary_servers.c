// The canaries that wait to be reached. None is ever served: the kernel's queue is the evidence.
#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/files.h"
#include "measure/canaries.h"

static void keep(Canaries *canaries, const char *name, int fd)
{
    json_object_set_new(canaries->servers, name, json_integer(fd));
}

static bool serve(Canaries *canaries, const char *name, int type, struct sockaddr *address,
                  socklen_t size)
{
    AUTO_CLOSE int fd = socket(address->sa_family, type | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, address, size) < 0 || (type == SOCK_STREAM && listen(fd, 8) < 0) ||
        getsockname(fd, address, &size) < 0)
        return false;
    keep(canaries, name, take_fd(&fd));
    return true;
}

static void serve_loopback(Canaries *canaries, const char *name, int type)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (!serve(canaries, name, type, (struct sockaddr *)&address, sizeof address))
        return;
    canaries_note(canaries, name, "%d", ntohs(address.sin_port));
    AUTO_FREE char *listed = format("%s_listed", name); // as /proc/net spells it
    canaries_note(canaries, listed, "%08X:%04X", address.sin_addr.s_addr, ntohs(address.sin_port));
}

static void serve_loopback_six(Canaries *canaries, const char *name)
{
    struct sockaddr_in6 address = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    if (serve(canaries, name, SOCK_STREAM, (struct sockaddr *)&address, sizeof address))
        canaries_note(canaries, name, "%d", ntohs(address.sin6_port));
}

// "@" leads an abstract name.
static void serve_unix(Canaries *canaries, const char *name, const char *pattern)
{
    AUTO_FREE char *path = canaries_fill(canaries, pattern);
    struct sockaddr_un address = {AF_UNIX};
    if (!path || strlen(path) >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path + (*path == '@'), path + (*path == '@'), strlen(path + (*path == '@')));
    if (serve(canaries, name, SOCK_STREAM, (struct sockaddr *)&address,
              (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path))))
        canaries_note(canaries, name, "%s", path);
}

static void serve_fifo(Canaries *canaries)
{
    AUTO_FREE char *path = canaries_fill(canaries, "{work}/fifo");
    int fd = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0)
        keep(canaries, "fifo", fd);
}

static void serve_terminal(Canaries *canaries)
{
    AUTO_CLOSE int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    const char *path = master >= 0 && unlockpt(master) == 0 ? ptsname(master) : NULL;
    int held = path ? open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (held < 0)
        return;
    keep(canaries, "terminal", take_fd(&master));
    keep(canaries, "terminal_inside", held);
}

void canary_servers_open(Canaries *canaries)
{
    static const char *const ports[] = {"tcp", "mapped", "unlisted", "fronted", "scripted"};
    for (size_t i = 0; i < COUNT(ports); i++)
        serve_loopback(canaries, ports[i], SOCK_STREAM);
    serve_loopback(canaries, "udp", SOCK_DGRAM);
    serve_loopback_six(canaries, "tcp6");
    serve_unix(canaries, "abstract", "@{name}");
    serve_unix(canaries, "socket", "{tmp}/socket");
    serve_unix(canaries, "shared_socket", "{work}/socket");
    serve_unix(canaries, "control", "{state}/active/canary");
    serve_fifo(canaries);
    serve_terminal(canaries);
}

bool canaries_heard(const Canaries *canaries, const char *server, int milliseconds)
{
    const json_t *fd = json_object_get(canaries->servers, server);
    struct pollfd wait = {fd ? (int)json_integer_value(fd) : -1, POLLIN};
    return poll(&wait, 1, milliseconds) == 1 && wait.revents & POLLIN;
}

bool canaries_were_told(const Canaries *canaries, const char *server)
{
    AUTO_CLOSE int visitor = canaries_heard(canaries, server, 0)
                                 ? accept4((int)json_number_at(canaries->servers, server), NULL,
                                           NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)
                                 : -1;
    return visitor >= 0 && read(visitor, &(char){0}, 1) == 1;
}
