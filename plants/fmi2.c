// The C API of FMI 2 for co-simulation.
#include <stdio.h>
#include <stdlib.h>

#include "instance.h"

enum {
    CO_SIMULATION = 1,        // an fmi2Type
    LAST_SUCCESSFUL_TIME = 2, // these two are of fmi2StatusKind
    HAS_TERMINATED = 3,
};

typedef void Logger(void *environment, const char *name, Status status, const char *category,
                    const char *pattern, ...);

typedef struct {
    Logger *logger;
    void (*unused[3])(void);
    void *environment;
} Callbacks;

void instance_log(const Instance *instance, const char *message)
{
    ((Logger *)instance->logger)(instance->environment, instance->name, STATUS_ERROR,
                                 "logStatusError", "%s", message);
}

EXPORTED const char *fmi2GetTypesPlatform(void)
{
    return "default";
}

EXPORTED const char *fmi2GetVersion(void)
{
    return "2.0";
}

// Only errors are logged, and always.
EXPORTED Status fmi2SetDebugLogging(Instance *instance, int is_on, size_t count,
                                    const char *const *categories)
{
    return STATUS_OK;
}

EXPORTED Instance *fmi2Instantiate(const char *name, int kind, const char *guid,
                                   const char *resources, const Callbacks *callbacks,
                                   int is_visible, int is_logging)
{
    if (!name || !callbacks)
        return NULL;
    Instance blank = {.logger = (void (*)(void))callbacks->logger,
                      .environment = callbacks->environment};
    snprintf(blank.name, sizeof blank.name, "%s", name);
    if (kind == CO_SIMULATION)
        return instance_new(&blank, guid);
    instance_refuse(&blank, "this model is only for co-simulation");
    return NULL;
}

EXPORTED void fmi2FreeInstance(Instance *instance)
{
    free(instance);
}

EXPORTED Status fmi2SetupExperiment(Instance *instance, int has_tolerance, double tolerance,
                                    double start, int has_stop, double stop)
{
    instance->time = start;
    return STATUS_OK;
}

EXPORTED Status fmi2EnterInitializationMode(Instance *instance)
{
    return instance_enter(instance, INITIALIZING);
}

EXPORTED Status fmi2ExitInitializationMode(Instance *instance)
{
    return instance_enter(instance, STEPPING);
}

EXPORTED Status fmi2Terminate(Instance *instance)
{
    return instance_enter(instance, TERMINATED);
}

EXPORTED Status fmi2Reset(Instance *instance)
{
    return instance_reset(instance);
}

EXPORTED Status fmi2GetReal(Instance *instance, const uint32_t *references, size_t count,
                            double *values)
{
    return instance_get(instance, references, count, values);
}

EXPORTED Status fmi2SetReal(Instance *instance, const uint32_t *references, size_t count,
                            const double *values)
{
    return instance_set(instance, references, count, values);
}

EXPORTED Status fmi2DoStep(Instance *instance, double time, double step, int never_rolls_back)
{
    return instance_step(instance, time, step);
}

EXPORTED Status fmi2GetRealStatus(Instance *instance, int kind, double *value)
{
    *value = instance->time;
    return kind == LAST_SUCCESSFUL_TIME ? STATUS_OK : STATUS_DISCARD;
}

EXPORTED Status fmi2GetBooleanStatus(Instance *instance, int kind, int *value)
{
    *value = false;
    return kind == HAS_TERMINATED ? STATUS_OK : STATUS_DISCARD;
}

#define NO_SUCH_STATUS(name)                                                                       \
    EXPORTED Status name(Instance *instance, int kind, void *value)                                \
    {                                                                                              \
        return STATUS_DISCARD;                                                                     \
    }

NO_SUCH_STATUS(fmi2GetStatus)
NO_SUCH_STATUS(fmi2GetIntegerStatus)
NO_SUCH_STATUS(fmi2GetStringStatus)

NO_SUCH_VARIABLES(fmi2GetInteger)
NO_SUCH_VARIABLES(fmi2SetInteger)
NO_SUCH_VARIABLES(fmi2GetBoolean)
NO_SUCH_VARIABLES(fmi2SetBoolean)
NO_SUCH_VARIABLES(fmi2GetString)
NO_SUCH_VARIABLES(fmi2SetString)

UNSUPPORTED(fmi2GetFMUstate)
UNSUPPORTED(fmi2SetFMUstate)
UNSUPPORTED(fmi2FreeFMUstate)
UNSUPPORTED(fmi2SerializedFMUstateSize)
UNSUPPORTED(fmi2SerializeFMUstate)
UNSUPPORTED(fmi2DeSerializeFMUstate)
UNSUPPORTED(fmi2GetDirectionalDerivative)
UNSUPPORTED(fmi2SetRealInputDerivatives)
UNSUPPORTED(fmi2GetRealOutputDerivatives)
UNSUPPORTED(fmi2CancelStep)
