#include "sim/desk.h"

#include "record/parcel.h"

enum {
    MOST_EVENTS = 10000
};

json_t *desk_ask(Desk *desk, json_t *request, int fds[2], Error *error)
{
    PassedFds passed = {0};
    json_t *answer =
        parcel_send(desk->channel, request, NULL) ? parcel_receive(desk->channel, &passed) : NULL;
    for (size_t i = 0; fds && i < 2; i++)
        fds[i] = i < passed.count ? passed.fds[i] : -1;
    if (!answer)
        error_set(error, "the simulation broke off");
    return answer;
}

void desk_event(Desk *desk, const char *type, json_t *fields, const char *said)
{
    json_t *request = json_pack("{ss ss so so*}", "do", "event", "type", type, "fields", fields,
                                "said", said ? json_text(said) : NULL);
    if (desk->events++ < MOST_EVENTS)
        parcel_send(desk->channel, request, NULL);
    else
        json_decref(request);
}
