// The C API of FMI 3 for co-simulation.
#include <stdlib.h>

#include "instance.h"

typedef void Logger(void *environment, Status status, const char *category, const char *message);

void instance_log(const Instance *instance, const char *message)
{
    ((Logger *)instance->logger)(instance->environment, STATUS_ERROR, "logStatusError", message);
}

EXPORTED const char *fmi3GetVersion(void)
{
    return "3.0";
}

// Only errors are logged, and always.
EXPORTED Status fmi3SetDebugLogging(Instance *instance, bool is_on, size_t count,
                                    const char *const *categories)
{
    return STATUS_OK;
}

EXPORTED Instance *fmi3InstantiateCoSimulation(const char *name, const char *token,
                                               const char *resources, bool is_visible,
                                               bool is_logging, bool uses_events,
                                               bool may_return_early, const uint32_t *intermediates,
                                               size_t intermediate_count, void *environment,
                                               Logger *logger, void (*on_intermediate)(void))
{
    Instance blank = {.logger = (void (*)(void))logger, .environment = environment};
    if (!uses_events)
        return instance_new(&blank, token);
    instance_refuse(&blank, "this model has no event mode");
    return NULL;
}

EXPORTED Instance *fmi3InstantiateModelExchange(void)
{
    return NULL;
}

EXPORTED Instance *fmi3InstantiateScheduledExecution(void)
{
    return NULL;
}

EXPORTED void fmi3FreeInstance(Instance *instance)
{
    free(instance);
}

EXPORTED Status fmi3EnterInitializationMode(Instance *instance, bool has_tolerance,
                                            double tolerance, double start, bool has_stop,
                                            double stop)
{
    instance->time = start;
    return instance_enter(instance, INITIALIZING);
}

EXPORTED Status fmi3ExitInitializationMode(Instance *instance)
{
    return instance_enter(instance, STEPPING);
}

EXPORTED Status fmi3Terminate(Instance *instance)
{
    return instance_enter(instance, TERMINATED);
}

EXPORTED Status fmi3Reset(Instance *instance)
{
    return instance_reset(instance);
}

EXPORTED Status fmi3GetFloat64(Instance *instance, const uint32_t *references, size_t count,
                               double *values, size_t value_count)
{
    return count == value_count ? instance_get(instance, references, count, values)
                                : instance_refuse(instance, "each variable has one value");
}

EXPORTED Status fmi3SetFloat64(Instance *instance, const uint32_t *references, size_t count,
                               const double *values, size_t value_count)
{
    return count == value_count ? instance_set(instance, references, count, values)
                                : instance_refuse(instance, "each variable has one value");
}

EXPORTED Status fmi3DoStep(Instance *instance, double time, double step, bool never_rolls_back,
                           bool *has_event, bool *is_done, bool *is_early, double *reached)
{
    Status status = instance_step(instance, time, step);
    *has_event = *is_done = *is_early = false;
    *reached = instance->time;
    return status;
}

NO_SUCH_VARIABLES(fmi3GetFloat32)
NO_SUCH_VARIABLES(fmi3SetFloat32)
NO_SUCH_VARIABLES(fmi3GetInt8)
NO_SUCH_VARIABLES(fmi3SetInt8)
NO_SUCH_VARIABLES(fmi3GetUInt8)
NO_SUCH_VARIABLES(fmi3SetUInt8)
NO_SUCH_VARIABLES(fmi3GetInt16)
NO_SUCH_VARIABLES(fmi3SetInt16)
NO_SUCH_VARIABLES(fmi3GetUInt16)
NO_SUCH_VARIABLES(fmi3SetUInt16)
NO_SUCH_VARIABLES(fmi3GetInt32)
NO_SUCH_VARIABLES(fmi3SetInt32)
NO_SUCH_VARIABLES(fmi3GetUInt32)
NO_SUCH_VARIABLES(fmi3SetUInt32)
NO_SUCH_VARIABLES(fmi3GetInt64)
NO_SUCH_VARIABLES(fmi3SetInt64)
NO_SUCH_VARIABLES(fmi3GetUInt64)
NO_SUCH_VARIABLES(fmi3SetUInt64)
NO_SUCH_VARIABLES(fmi3GetBoolean)
NO_SUCH_VARIABLES(fmi3SetBoolean)
NO_SUCH_VARIABLES(fmi3GetString)
NO_SUCH_VARIABLES(fmi3SetString)
NO_SUCH_VARIABLES(fmi3GetBinary)
NO_SUCH_VARIABLES(fmi3SetBinary)
NO_SUCH_VARIABLES(fmi3GetClock)
NO_SUCH_VARIABLES(fmi3SetClock)

UNSUPPORTED(fmi3EnterEventMode)
UNSUPPORTED(fmi3GetNumberOfVariableDependencies)
UNSUPPORTED(fmi3GetVariableDependencies)
UNSUPPORTED(fmi3GetFMUState)
UNSUPPORTED(fmi3SetFMUState)
UNSUPPORTED(fmi3FreeFMUState)
UNSUPPORTED(fmi3SerializedFMUStateSize)
UNSUPPORTED(fmi3SerializeFMUState)
UNSUPPORTED(fmi3DeserializeFMUState)
UNSUPPORTED(fmi3GetDirectionalDerivative)
UNSUPPORTED(fmi3GetAdjointDerivative)
UNSUPPORTED(fmi3EnterConfigurationMode)
UNSUPPORTED(fmi3ExitConfigurationMode)
UNSUPPORTED(fmi3GetIntervalDecimal)
UNSUPPORTED(fmi3GetIntervalFraction)
UNSUPPORTED(fmi3GetShiftDecimal)
UNSUPPORTED(fmi3GetShiftFraction)
UNSUPPORTED(fmi3SetIntervalDecimal)
UNSUPPORTED(fmi3SetIntervalFraction)
UNSUPPORTED(fmi3SetShiftDecimal)
UNSUPPORTED(fmi3SetShiftFraction)
UNSUPPORTED(fmi3EvaluateDiscreteStates)
UNSUPPORTED(fmi3UpdateDiscreteStates)
UNSUPPORTED(fmi3EnterContinuousTimeMode)
UNSUPPORTED(fmi3CompletedIntegratorStep)
UNSUPPORTED(fmi3SetTime)
UNSUPPORTED(fmi3SetContinuousStates)
UNSUPPORTED(fmi3GetContinuousStateDerivatives)
UNSUPPORTED(fmi3GetEventIndicators)
UNSUPPORTED(fmi3GetContinuousStates)
UNSUPPORTED(fmi3GetNominalsOfContinuousStates)
UNSUPPORTED(fmi3GetNumberOfEventIndicators)
UNSUPPORTED(fmi3GetNumberOfContinuousStates)
UNSUPPORTED(fmi3EnterStepMode)
UNSUPPORTED(fmi3GetOutputDerivatives)
UNSUPPORTED(fmi3ActivateModelPartition)
