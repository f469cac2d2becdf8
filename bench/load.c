// Raw TCP load on loopback, light enough that the relay in between is what gets measured.
// usage: load serve PORT | load fetch HOST PORT BYTES CONNECTIONS [PROXY_PORT]
#include <err.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char block[256 * 1024];

static struct addrinfo *find(const char *host, const char *port)
{
    struct addrinfo *found;
    if (getaddrinfo(host, port, &(struct addrinfo){0, AF_INET, SOCK_STREAM}, &found) != 0)
        errx(1, "cannot find %s", host);
    return found;
}

// Each client says how many bytes it wants.
static _Noreturn void serve(const char *port)
{
    const struct addrinfo *place = find("127.0.0.1", port);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, place->ai_addr, place->ai_addrlen) < 0 || listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen");
    for (;;) {
        int peer = accept(listener, NULL, NULL);
        int64_t left = 0;
        recv(peer, &left, sizeof left, MSG_WAITALL);
        for (ssize_t sent = 0; sent >= 0 && left > 0; left -= sent)
            sent = send(peer, block, left < (int64_t)sizeof block ? (size_t)left : sizeof block,
                        MSG_NOSIGNAL);
        close(peer);
    }
}

static void open_tunnel(int fd, const char *host, const char *port)
{
    dprintf(fd, "CONNECT %s:%s HTTP/1.0\r\n\r\n", host, port);
    for (size_t length = 0; !memmem(block, length, "\r\n\r\n", 4);) {
        ssize_t got = recv(fd, block + length, sizeof block - length, 0);
        if (got <= 0)
            errx(1, "the proxy hung up");
        length += (size_t)got;
    }
}

static void fetch(const struct addrinfo *place, char **tunnel_to, int64_t wanted)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, place->ai_addr, place->ai_addrlen) < 0)
        err(1, "cannot connect");
    if (tunnel_to)
        open_tunnel(fd, tunnel_to[0], tunnel_to[1]);
    send(fd, &wanted, sizeof wanted, MSG_NOSIGNAL);
    for (ssize_t got; (got = recv(fd, block, sizeof block, 0)) > 0;)
        wanted -= got;
    if (wanted)
        errx(1, "the reply has the wrong length");
    close(fd);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **words)
{
    if (count == 3 && strcmp(words[1], "serve") == 0)
        serve(words[2]);
    if (count < 6)
        errx(2, "see the usage in load.c");
    const struct addrinfo *place =
        words[6] ? find("127.0.0.1", words[6]) : find(words[2], words[3]);
    double start = now();
    for (long left = strtol(words[5], NULL, 10); left > 0; left--)
        fetch(place, words[6] ? words + 2 : NULL, strtoll(words[4], NULL, 10));
    printf("%f\n", now() - start);
    return 0;
}
