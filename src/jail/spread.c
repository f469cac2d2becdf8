#include "jail/spread.h"

#include <stdbool.h>

const cpu_set_t *spread_allowed(void)
{
    static cpu_set_t allowed;
    static bool asked;
    if (!asked)
        sched_getaffinity(0, sizeof allowed, &allowed);
    asked = true;
    return &allowed;
}

void spread_away(pid_t pid)
{
    cpu_set_t others = *spread_allowed();
    int here = sched_getcpu();
    if (here < 0 || pid < 0 || CPU_COUNT(&others) < 2)
        return;
    CPU_CLR((unsigned)here, &others);
    sched_setaffinity(pid, sizeof others, &others);
}
