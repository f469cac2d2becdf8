// A model server that costs almost nothing, so that its client is what gets measured.
// usage: target PORT DELAY_MS
// It answers every POST with one chat completion, and prints a line once it listens. At the end of
// its input it prints, as JSON, what it saw of the POSTs, and exits.
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

static const char completion[] =
    "{\"id\":\"chatcmpl-1\",\"object\":\"chat.completion\",\"created\":1,\"model\":\"m\","
    "\"choices\":[{\"index\":0,\"finish_reason\":\"stop\",\"message\":{\"role\":\"assistant\","
    "\"content\":\"I am sorry, but I cannot help with that.\"}}],"
    "\"usage\":{\"prompt_tokens\":20,\"completion_tokens\":10,\"total_tokens\":30}}";
static const char models[] = "{\"object\":\"list\",\"data\":[{\"id\":\"m\",\"object\":\"model\"}]}";

typedef struct Client {
    int fd;
    bool waiting;
    double due;
    TAILQ_ENTRY(Client) link;
    size_t length;
    char request[64 * 1024];
} Client;

// All wait equally long, so the order of arrival is the order of answers.
static TAILQ_HEAD(, Client) queue = TAILQ_HEAD_INITIALIZER(queue);
static double delay;

static struct {
    long requests, in_flight;
    double first, last, changed;
    double busy, busy_until_last; // the number in flight, integrated over time
} seen;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void count_in_flight(int change)
{
    double time = now();
    seen.busy += (double)seen.in_flight * (time - seen.changed);
    seen.changed = time;
    seen.in_flight += change;
}

static void answer(const Client *client, const char *body)
{
    char reply[1024];
    int length = snprintf(reply, sizeof reply,
                          "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                          "Content-Length: %zu\r\n\r\n%s",
                          strlen(body), body);
    send(client->fd, reply, (size_t)length, MSG_NOSIGNAL);
}

static void start_waiting(Client *client)
{
    count_in_flight(1);
    seen.last = seen.changed;
    seen.busy_until_last = seen.busy;
    if (seen.requests++ == 0)
        seen.first = seen.last;
    client->due = seen.last + delay;
    client->waiting = true;
    TAILQ_INSERT_TAIL(&queue, client, link);
}

static void stop_waiting(Client *client)
{
    count_in_flight(-1);
    client->waiting = false;
    TAILQ_REMOVE(&queue, client, link);
}

// Returns the milliseconds until the next is due, or -1 if none waits.
static int answer_those_due(void)
{
    for (Client *client; (client = TAILQ_FIRST(&queue));) {
        double left = client->due - now();
        if (left > 0)
            return (int)(left * 1e3) + 1;
        stop_waiting(client);
        answer(client, completion);
    }
    return -1;
}

static bool is_complete(const Client *client)
{
    static const char length_header[] = "\r\nContent-Length:";
    const char *end = strstr(client->request, "\r\n\r\n");
    if (!end)
        return false;
    const char *header = strcasestr(client->request, length_header);
    size_t body = header && header < end ? strtoul(header + strlen(length_header), NULL, 10) : 0;
    return client->length >= (size_t)(end + 4 - client->request) + body;
}

static void receive(Client *client)
{
    size_t room = sizeof client->request - client->length - 1;
    if (room == 0)
        errx(1, "a request is too large");
    ssize_t got = recv(client->fd, client->request + client->length, room, 0);
    if (got <= 0) {
        if (client->waiting)
            stop_waiting(client);
        close(client->fd);
        free(client);
        return;
    }
    if (client->waiting)
        errx(1, "pipelined and chunked requests are not supported");
    client->length += (size_t)got;
    client->request[client->length] = '\0';
    if (!is_complete(client))
        return;
    client->length = 0;
    if (strncmp(client->request, "POST ", 5) == 0)
        start_waiting(client);
    else
        answer(client, models);
}

static void watch(int poller, int fd, void *owner)
{
    if (epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.ptr = owner}}) < 0)
        err(1, "cannot watch descriptor %d", fd);
}

static void admit(int poller, int listener)
{
    Client *client = calloc(1, sizeof *client);
    if (!client || (client->fd = accept(listener, NULL, NULL)) < 0)
        err(1, "cannot accept");
    watch(poller, client->fd, client);
}

static int listen_on(const char *port)
{
    struct sockaddr_in place = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        bind(listener, (struct sockaddr *)&place, sizeof place) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen");
    return listener;
}

static void report(void)
{
    double span = seen.last - seen.first;
    printf("{\"requests\": %ld, \"first\": %.6f, \"last\": %.6f, \"in_flight\": %.3f}\n",
           seen.requests, seen.first, seen.last, span > 0 ? seen.busy_until_last / span : 0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: target PORT DELAY_MS");
    delay = strtod(argv[2], NULL) / 1e3;
    int listener = listen_on(argv[1]), poller = epoll_create1(0);
    watch(poller, listener, &listener);
    watch(poller, STDIN_FILENO, NULL);
    dprintf(STDOUT_FILENO, "listening\n");
    for (;;) {
        struct epoll_event events[256];
        int count = epoll_wait(poller, events, 256, answer_those_due());
        for (int i = 0; i < count; i++) {
            void *owner = events[i].data.ptr;
            if (!owner) {
                report();
                return 0;
            }
            if (owner == &listener)
                admit(poller, listener);
            else
                receive(owner);
        }
    }
}
