#include "gate/lookup.h"

#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "gate/connection.h"

#define ANSWER_LASTS (30 * SECOND)
#define FAILURE_LASTS SECOND
enum {
    MOST_THREADS = 16,
    REMEMBERED = 128,
};

static Lookup lookups[REMEMBERED];
static int finished[2]; // a pipe that carries the index of each
static int threads;

static void add_address(Lookup *entry, const struct addrinfo *found)
{
    SocketAddress socket;
    memcpy(&socket, found->ai_addr, found->ai_addrlen);
    entry->addresses[entry->count++] = endpoint_of_socket(&socket).address;
}

// The families take turns, so that a broken one costs one wait.
static void take_turns(Lookup *entry, const struct addrinfo *all)
{
    const struct addrinfo *next[] = {all, all};
    for (int side = 0; (next[0] || next[1]) && entry->count < MOST_ADDRESSES; side = !side) {
        while (next[side] && (next[side]->ai_family != all->ai_family) != side)
            next[side] = next[side]->ai_next;
        if (next[side]) {
            add_address(entry, next[side]);
            next[side] = next[side]->ai_next;
        }
    }
}

static void *resolve(void *context)
{
    Lookup *entry = context;
    struct addrinfo *found = NULL;
    int cause =
        getaddrinfo(entry->name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    entry->failure = gai_strerror(cause);
    if (!cause) {
        take_turns(entry, found);
        freeaddrinfo(found);
    }
    size_t index = (size_t)(entry - lookups);
    if (write(finished[1], &index, sizeof index) < 0)
        _exit(1);
    return NULL;
}

static void on_finished(int fd, short what, void *context)
{
    (void)what, (void)context;
    size_t index;
    if (read(fd, &index, sizeof index) != sizeof index)
        return;
    Lookup *entry = &lookups[index];
    entry->is_pending = false;
    entry->expires = monotonic_now() + (entry->count ? ANSWER_LASTS : FAILURE_LASTS);
    threads--;
    connections_advance(true);
}

bool lookup_prepare(Error *error)
{
    if (pipe2(finished, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot create a pipe for the gate");
    watch_readable(finished[0], on_finished, NULL);
    return true;
}

static const Lookup *begin(Lookup *entry, const char *name)
{
    *entry = (Lookup){.is_pending = true};
    snprintf(entry->name, sizeof entry->name, "%s", name);
    pthread_t thread;
    if (pthread_create(&thread, NULL, resolve, entry) != 0) {
        *entry = (Lookup){.failure = "the gate could not start a thread to look it up"};
        return entry;
    }
    pthread_detach(thread);
    threads++;
    return NULL;
}

const Lookup *lookup(const char *name)
{
    Lookup *oldest = NULL;
    for (Lookup *entry = lookups; entry < lookups + REMEMBERED; entry++) {
        if (strcmp(entry->name, name) == 0 &&
            (entry->is_pending || entry->expires > monotonic_now()))
            return entry->is_pending ? NULL : entry;
        if (!entry->is_pending && (!oldest || entry->expires < oldest->expires))
            oldest = entry;
    }
    return threads < MOST_THREADS && oldest ? begin(oldest, name) : NULL;
}
