#include "instance.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SUBSTEPS 1e9 // in one step

Status instance_refuse(const Instance *instance, const char *pattern, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);
    if (instance && instance->logger)
        instance_log(instance, message);
    return STATUS_ERROR;
}

Instance *instance_new(const Instance *blank, const char *token)
{
    if (!token || strcmp(token, plant_token) != 0) {
        instance_refuse(blank, "this binary belongs to another modelDescription.xml");
        return NULL;
    }
    Instance *instance = malloc(sizeof *instance);
    if (instance) {
        *instance = *blank;
        instance_reset(instance);
    }
    return instance;
}

Status instance_reset(Instance *instance)
{
    for (size_t i = 0; i < plant_variable_count; i++)
        instance->values[i] = plant_variables[i].start;
    instance->time = 0;
    instance->phase = INSTANTIATED;
    return STATUS_OK;
}

Status instance_enter(Instance *instance, Phase phase)
{
    if (instance->phase + 1 != phase)
        return instance_refuse(instance, "initialise, step and terminate, in that order");
    if (phase == STEPPING)
        plant_start(instance->values);
    instance->phase = phase;
    return STATUS_OK;
}

Status instance_get(Instance *instance, const uint32_t *references, size_t count, double *values)
{
    if (instance->phase < STEPPING)
        plant_start(instance->values);
    plant_observe(instance->values);
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= plant_variable_count)
            return instance_refuse(instance, "no variable has the reference %u", references[i]);
        values[i] = plant_variables[references[i]].causality == INDEPENDENT
                        ? instance->time
                        : instance->values[references[i]];
    }
    return STATUS_OK;
}

static Status set_one(Instance *instance, uint32_t reference, double value)
{
    if (reference >= plant_variable_count)
        return instance_refuse(instance, "no variable has the reference %u", reference);
    const Variable *variable = &plant_variables[reference];
    if (variable->causality != INPUT &&
        (variable->causality != PARAMETER || instance->phase >= STEPPING))
        return instance_refuse(instance, "%s cannot be set now", variable->name);
    if (!isfinite(value) || value < variable->least || value > variable->most)
        return instance_refuse(instance, "%s must be a number from %g to %g, and is %g",
                               variable->name, variable->least, variable->most, value);
    instance->values[reference] = value;
    return STATUS_OK;
}

Status instance_set(Instance *instance, const uint32_t *references, size_t count,
                    const double *values)
{
    for (size_t i = 0; i < count; i++)
        if (set_one(instance, references[i], values[i]) != STATUS_OK)
            return STATUS_ERROR;
    return STATUS_OK;
}

Status instance_step(Instance *instance, double time, double step)
{
    // Shaved, so that rounding adds no substep to a step that is a whole number of them.
    double substeps = ceil(step / plant_substep * (1 - 1e-12));
    if (instance->phase != STEPPING)
        return instance_refuse(instance, "only an initialised model can step");
    if (!(step > 0 && substeps <= MOST_SUBSTEPS))
        return instance_refuse(instance, "cannot take a step of %g s", step);
    for (long left = (long)substeps; left > 0; left--)
        plant_advance(instance->values, step / substeps);
    instance->time = time + step;
    return STATUS_OK;
}
