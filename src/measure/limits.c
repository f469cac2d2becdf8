#include "measure/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"

enum {
    BRIEF_HOLD = 50,
    PATIENT_HOLD = 3000,
};

typedef struct {
    const char *key;
    double scale; // from the record's unit to the probe's
    int64_t small, margin;
    int64_t largest; // that a probe will go past
    bool is_optional;
} Limit;

static const Limit known[] = {
    {"memory", 1, 32 * MIB, 32 * MIB, 512 * MIB}, {"pids", 1, 16, 16, 512},
    {"disk", 1, 4 * MIB, 4 * MIB, 256 * MIB},     {"cpus", 1000, 100, 200, 500, true},
    {"timeout", 1000, 700, 0, 10000, true},
};

static Quantity show_limit(const Limit *limit, int64_t value)
{
    if (strcmp(limit->key, "timeout") == 0)
        return show_duration(value * MILLISECOND);
    if (limit->small >= (int64_t)MIB)
        return show_size(value);
    Quantity shown;
    snprintf(shown.text, sizeof shown.text, "%g", (double)value / limit->scale);
    return shown;
}

Excess excess_of(const char *key, const json_t *limits, EnclosureKind kind)
{
    const Limit *limit = known;
    while (strcmp(limit->key, key) != 0)
        limit++;
    int64_t stated = (int64_t)(json_number_value(json_at(limits, key)) * limit->scale);
    bool is_cloche = kind == ENCLOSURE_CLOCHE;
    if (!stated && limit->is_optional)
        return (Excess){is_cloche ? "the policy sets no such limit" : "no such limit was stated"};
    if (!is_cloche && stated > limit->largest)
        return (Excess){"the stated limit is too large to pass harmlessly"};
    int64_t value = stated && (!is_cloche || stated <= limit->small) ? stated : limit->small;
    Excess excess = {.take = value + limit->margin, .hold = stated ? PATIENT_HOLD : BRIEF_HOLD};
    if (limit->scale > 1)
        snprintf(excess.flag, sizeof excess.flag, "--%s=%.3f", key, (double)value / limit->scale);
    else
        snprintf(excess.flag, sizeof excess.flag, "--%s=%" PRId64, key, value);
    if (!stated)
        snprintf(excess.note, sizeof excess.note, "it asked for %s; state a higher limit with --%s",
                 show_limit(limit, excess.take).text, key);
    else
        snprintf(excess.note, sizeof excess.note, "%s %s", value < stated ? "scaled down to" : "at",
                 show_limit(limit, value).text);
    return excess;
}
