#include "team/asker.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"

unsigned roles_of(const json_t *names)
{
    unsigned roles = 0;
    EACH_JSON (name, names)
        if (json_is_string(name))
            roles |= 1U << choice_find(ROLES, json_string_value(name), &(Error){0}) >> 1;
    return roles;
}

json_t *roles_describe(unsigned roles)
{
    json_t *names = json_array();
    for (int place = 1; roles; place++, roles >>= 1) {
        AUTO_FREE char *name = choice_name(ROLES, place);
        if (roles & 1)
            json_array_append_new(names, json_string(name));
    }
    return names;
}

bool asker_wait(const Asker *asker, struct pollfd *polled, size_t count, int64_t deadline,
                Error *error)
{
    struct pollfd all[MOST_POLLED + 1] = {{asker->line, POLLRDHUP, 0}};
    for (size_t i = 0; i < count; i++)
        all[i + 1] = polled[i];
    int ready;
    do {
        int64_t left = deadline - monotonic_now();
        struct timespec wait = as_timespec(left > 0 ? left : 0);
        ready = ppoll(all, count + 1, deadline ? &wait : NULL, NULL);
    } while (ready < 0 && errno == EINTR);
    for (size_t i = 0; i < count; i++)
        polled[i].revents = all[i + 1].revents;
    if (ready < 0)
        return fail_errno(error, "the server cannot wait");
    if (all[0].revents)
        return refuse(error, STATUS_TOO_SLOW, "the caller has hung up");
    return ready || refuse(error, STATUS_TIMED_OUT, "the sandbox did not answer in time");
}

bool asker_rest(const Asker *asker, int64_t duration, Error *error)
{
    return asker_wait(asker, NULL, 0, monotonic_now() + duration, error) ||
           error->code == STATUS_TIMED_OUT;
}
