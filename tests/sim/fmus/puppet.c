// A model for both FMI 2 and FMI 3 that does what its parameters say. The reference MIRROR + n
// reads what was set at n, and those from FIRST_ARRAY up have four values.
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CLOCK, // sums the steps
    TROUBLE,
    WHEN,
    FOUND,  // the number in the file that resources/path.txt names, or -1
    LIVING, // instances
    FIRST_ARRAY = 50,
    MIRROR = 100,
};

enum {
    CRASHES = 1,
    HANGS,
    DIVERGES,
    ERRS,
    DISCARDS,
    EXITS,
    ENDS,
    CHATTERS,
};

enum {
    OK,
    DISCARD = 2,
    ERROR,
};

typedef struct {
    double values[MIRROR][4];
    void (*log_in_2)(void *, const char *, int, const char *, const char *, ...);
    void (*log_in_3)(void *, int, const char *, const char *);
    bool has_ended;
} Puppet;

static int living;

static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, size, file))
        snprintf(line, (size_t)size, "-1");
    if (file)
        fclose(file);
}

static Puppet *create(const char *resources, const char *separator)
{
    Puppet *puppet = calloc(1, sizeof *puppet);
    char path[2048], named[1024], number[64];
    snprintf(path, sizeof path, "%s%spath.txt", resources, separator);
    read_line(path, named, sizeof named);
    snprintf(path, sizeof path, "%s%s%s", resources, separator, named);
    read_line(*named == '/' ? named : path, number, sizeof number);
    puppet->values[FOUND][0] = strtod(number, NULL);
    puppet->values[LIVING][0] = ++living;
    return puppet;
}

static int advance(Puppet *puppet, double time, double step)
{
    if (puppet->has_ended)
        abort();
    puppet->values[CLOCK][0] += step;
    switch (time >= puppet->values[WHEN][0] ? (int)puppet->values[TROUBLE][0] : 0) {
    case CRASHES:
        abort();
    case HANGS:
        for (;;)
            pause();
    case DIVERGES:
        puppet->values[CLOCK][0] = NAN;
        return OK;
    case ERRS:
        if (puppet->log_in_2)
            puppet->log_in_2(NULL, "puppet", ERROR, "all", "valve %d is stuck", 7);
        else
            puppet->log_in_3(NULL, ERROR, "all", "valve 7 is stuck");
        return ERROR;
    case DISCARDS:
        return DISCARD;
    case EXITS:
        exit(3);
    case ENDS:
        puppet->has_ended = true;
        return DISCARD;
    case CHATTERS:
        printf("stdin gave %d\n", getchar());
        return fflush(stdout);
    default:
        return OK;
    }
}

#define EACH_VALUE(statement)                                                                      \
    for (size_t i = 0; i < count; i++)                                                             \
        for (int k = 0; k < (references[i] % MIRROR < FIRST_ARRAY ? 1 : 4); k++, values++) {       \
            double *slot = &puppet->values[references[i] % MIRROR][k];                             \
            statement;                                                                             \
        }
#define ACCESS_IN_2(name, type)                                                                    \
    int fmi2Get##name(Puppet *puppet, const uint32_t *references, size_t count, type *values)      \
    {                                                                                              \
        EACH_VALUE(*values = (type)*slot) return OK;                                               \
    }                                                                                              \
    int fmi2Set##name(Puppet *puppet, const uint32_t *references, size_t count, type *values)      \
    {                                                                                              \
        EACH_VALUE(*slot = (double)*values) return OK;                                             \
    }
#define ACCESS_IN_3(name, type)                                                                    \
    int fmi3Get##name(Puppet *puppet, const uint32_t *references, size_t count, type *values,      \
                      size_t value_count)                                                          \
    {                                                                                              \
        const type *end = values + value_count;                                                    \
        EACH_VALUE(*values = (type)*slot) return values == end ? OK : ERROR;                       \
    }                                                                                              \
    int fmi3Set##name(Puppet *puppet, const uint32_t *references, size_t count, type *values,      \
                      size_t value_count)                                                          \
    {                                                                                              \
        const type *end = values + value_count;                                                    \
        EACH_VALUE(*slot = (double)*values) return values == end ? OK : ERROR;                     \
    }
#define DOES_NOTHING(name)                                                                         \
    int name(void)                                                                                 \
    {                                                                                              \
        return OK;                                                                                 \
    }

ACCESS_IN_2(Real, double)
ACCESS_IN_2(Integer, int)
ACCESS_IN_2(Boolean, int)
ACCESS_IN_3(Float64, double)
ACCESS_IN_3(Float32, float)
ACCESS_IN_3(Int8, int8_t)
ACCESS_IN_3(UInt8, uint8_t)
ACCESS_IN_3(Int16, int16_t)
ACCESS_IN_3(UInt16, uint16_t)
ACCESS_IN_3(Int32, int32_t)
ACCESS_IN_3(UInt32, uint32_t)
ACCESS_IN_3(Int64, int64_t)
ACCESS_IN_3(UInt64, uint64_t)
ACCESS_IN_3(Boolean, bool)
DOES_NOTHING(fmi2SetupExperiment)
DOES_NOTHING(fmi2EnterInitializationMode)
DOES_NOTHING(fmi2ExitInitializationMode)
DOES_NOTHING(fmi2Terminate)
DOES_NOTHING(fmi3EnterInitializationMode)
DOES_NOTHING(fmi3ExitInitializationMode)
DOES_NOTHING(fmi3Terminate)

Puppet *fmi2Instantiate(const char *name, int kind, const char *guid, const char *resources,
                        const void *callbacks)
{
    Puppet *puppet = create(resources + strlen("file://"), "/");
    memcpy(&puppet->log_in_2, callbacks, sizeof puppet->log_in_2);
    return puppet;
}

Puppet *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources,
                                    bool is_visible, bool is_logging, bool uses_events,
                                    bool may_return_early, const uint32_t *intermediates,
                                    size_t intermediate_count, void *environment,
                                    void (*logger)(void *, int, const char *, const char *))
{
    Puppet *puppet = create(resources, "");
    puppet->log_in_3 = logger;
    return puppet;
}

void fmi2FreeInstance(Puppet *puppet)
{
    living--;
    free(puppet);
}

void fmi3FreeInstance(Puppet *puppet)
{
    fmi2FreeInstance(puppet);
}

int fmi2DoStep(Puppet *puppet, double time, double step)
{
    return advance(puppet, time, step);
}

int fmi2GetBooleanStatus(Puppet *puppet, int kind, int *value)
{
    *value = puppet->has_ended;
    return kind == 3 ? OK : DISCARD;
}

int fmi3DoStep(Puppet *puppet, double time, double step, bool never_rolls_back, bool *has_event,
               bool *is_done)
{
    int status = advance(puppet, time, step);
    *is_done = puppet->has_ended;
    return *is_done ? OK : status;
}
