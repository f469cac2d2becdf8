#include "gate/fault.h"

#include "base/clock.h"

enum {
    CERTAIN = 1000
};

// SplitMix64's step. Records name a seed, so this must never change.
static uint64_t mix(uint64_t state, uint64_t value)
{
    uint64_t bits = (state ^ value) + UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

// The port is left out, since a test's server gets another in each run.
static uint64_t state_for(const Host *host, uint64_t turn)
{
    uint64_t state = mix(0, (uint64_t)gate.network->seed);
    for (const char *at = host->name; *at; at++)
        state = mix(state, (unsigned char)*at);
    return mix(state, turn);
}

static int64_t below(uint64_t *state, int64_t limit)
{
    *state = mix(*state, 1);
    return (int64_t)(*state % (uint64_t)limit);
}

Mishap fault_draw(Connection *connection)
{
    Mishap mishap = {0};
    if (connection->is_inbound || !gate.network->fault.count)
        return mishap;
    uint64_t state = state_for(&connection->host, connection->tally->fault_draws++);
    int64_t delay = 0;
    EACH (fault, &gate.network->fault) {
        if (!pattern_matches(&fault->hosts, &connection->host))
            continue;
        delay += fault->delay + below(&state, fault->jitter + 1);
        mishap.resets |= below(&state, CERTAIN) < fault->reset;
        if (below(&state, CERTAIN) < fault->error)
            mishap.status = (int)fault->status;
    }
    mishap.status = mishap.resets ? 0 : mishap.status;
    connection->not_before = delay ? monotonic_now() + delay : 0;
    if (delay || mishap.resets || mishap.status)
        REPORT(EVENT_FAULT, NUMBER("connection", connection->id), HOST(&connection->host),
               NUMBER("delay_ms", delay / MILLISECOND), SWITCH("reset", mishap.resets),
               NONZERO("status", mishap.status));
    return mishap;
}
