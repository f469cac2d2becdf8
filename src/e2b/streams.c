#include "base/clock.h"
#include "e2b/e2b.h"
#include "http/connect.h"

#define USUAL_PERIOD (30 * SECOND)

static int64_t duration_in(const Request *request, const char *header, int64_t unit)
{
    int64_t count = strtoll(request_header(request, header), NULL, 10);
    return count > 0 && count < INT64_MAX / 4 / unit ? count * unit : 0;
}

Rhythm rhythm_of(const Request *request)
{
    int64_t period = duration_in(request, "Keepalive-Ping-Interval", SECOND);
    int64_t limit = duration_in(request, "Connect-Timeout-Ms", MILLISECOND);
    return (Rhythm){period ? period : USUAL_PERIOD, limit ? monotonic_now() + limit : 0};
}

int64_t rhythm_next(const Rhythm *rhythm)
{
    int64_t next = monotonic_now() + rhythm->period;
    return rhythm->deadline && rhythm->deadline < next ? rhythm->deadline : next;
}

StreamStep rhythm_break(const Rhythm *rhythm, const Error *error, json_t *keepalive, Buffer *out)
{
    AUTO_JSON json_t *owned = keepalive;
    if (error->code != STATUS_TIMED_OUT) {
        connect_end(out, error);
    } else if (rhythm->deadline && monotonic_now() >= rhythm->deadline) {
        connect_end(out, &(Error){STATUS_TIMED_OUT, "its time ran out"});
    } else {
        connect_put(out, json_incref(owned));
        return STREAM_MORE;
    }
    return STREAM_DONE;
}
