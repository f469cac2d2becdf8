#include "fmu/model.h"

#include <ctype.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *status_name(FmiStatus status)
{
    static const char *const names[] = {"OK", "Warning", "Discard", "Error", "Fatal", "Pending"};
    return (size_t)status < COUNT(names) ? names[status] : "an unknown status";
}

static bool is_fine(FmiStatus status)
{
    return status == FMI_OK || status == FMI_WARNING;
}

static bool check(const Model *model, FmiStatus status, const char *call, Error *error)
{
    return is_fine(status) ||
           fail(error, "fmi%d%s returned %s", model->description->major, call, status_name(status));
}

__attribute__((format(printf, 5, 6))) static void log_in_2(void *environment, const char *name,
                                                           FmiStatus status, const char *category,
                                                           const char *pattern, ...)
{
    (void)environment, (void)name, (void)category;
    char message[4 * KIB] = "";
    va_list arguments;
    va_start(arguments, pattern);
    if (pattern)
        vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);
    fprintf(stderr, "[%s] %s\n", status_name(status), message);
}

static void log_in_3(void *environment, FmiStatus status, const char *category, const char *message)
{
    log_in_2(environment, NULL, status, category, "%s", message ? message : "");
}

static char *resource_uri(const char *folder)
{
    AUTO_BUFFER Buffer uri = buffer_with_maximum(3 * strlen(folder) + KIB);
    buffer_add_text(&uri, "file://");
    for (const unsigned char *at = (const unsigned char *)folder; *at; at++)
        buffer_format(&uri, isalnum(*at) || strchr("/-._", *at) ? "%c" : "%%%02X", *at);
    buffer_add_text(&uri, "/resources");
    return buffer_take(&uri);
}

bool model_load(Model *model, const Description *description, const char *folder, Error *error)
{
    model->description = description;
    model->resources =
        description->major == 2 ? resource_uri(folder) : format("%s/resources/", folder);
    return library_load(&model->library, description, folder, error);
}

void model_end_run(Model *model)
{
    if (model->instance && model->library.terminate(model->instance) != FMI_FATAL)
        model->library.free_instance(model->instance);
    model->instance = NULL;
    model->is_done = false;
}

bool model_renew(Model *model, Error *error)
{
    static const Fmi2Callbacks callbacks = {log_in_2, calloc, free};
    const Description *about = model->description;
    model_end_run(model);
    if (about->major == 2)
        model->instance =
            model->library.fmi2.instantiate(about->identifier, FMI2_CO_SIMULATION, about->token,
                                            model->resources, &callbacks, false, false);
    else
        model->instance = model->library.fmi3.instantiate(about->identifier, about->token,
                                                          model->resources, false, false, false,
                                                          false, NULL, 0, NULL, log_in_3, NULL);
    return model->instance ||
           fail(error, "%s made no instance",
                about->major == 2 ? "fmi2Instantiate" : "fmi3InstantiateCoSimulation");
}

bool model_initialize(Model *model, double step, double duration, Error *error)
{
    const Library *library = &model->library;
    void *instance = model->instance;
    double tolerance = model->description->tolerance;
    // A model may refuse to pass the stop time, and the last step's end is a rounded sum.
    double stop = duration * (1 + 4 * DBL_EPSILON);
    bool is_2 = model->description->major == 2, has_tolerance = tolerance > 0, has_stop = stop > 0;
    model->step = step;
    if (is_2 &&
        !check(model, library->fmi2.set_up(instance, has_tolerance, tolerance, 0, has_stop, stop),
               "SetupExperiment", error))
        return false;
    FmiStatus entered = is_2 ? library->fmi2.enter_initialization(instance)
                             : library->fmi3.enter_initialization(instance, has_tolerance,
                                                                  tolerance, 0, has_stop, stop);
    return check(model, entered, "EnterInitializationMode", error) &&
           check(model, library->exit_initialization(instance), "ExitInitializationMode", error);
}

static bool access_group(const Model *model, const Accessor *accessors, const char *verb,
                         TypeGroup *group, Error *error)
{
    Accessor call = accessors[group->type];
    int major = model->description->major;
    if (!call.in_2)
        return fail(error, "its binary has no fmi%d%s%s; export the FMU again", major, verb,
                    type_name(group->type, major));
    const uint32_t *references = group->references.items;
    size_t count = group->references.count;
    FmiStatus status = major == 2 ? call.in_2(model->instance, references, count, group->values)
                                  : call.in_3(model->instance, references, count, group->values,
                                              group->value_count);
    return is_fine(status) || fail(error, "fmi%d%s%s returned %s", major, verb,
                                   type_name(group->type, major), status_name(status));
}

bool model_set(Model *model, Batch *batch, const double *values, Error *error)
{
    EACH (group, batch) {
        group_load(group, values);
        if (!access_group(model, model->library.set, "Set", group, error))
            return false;
    }
    return true;
}

bool model_get(Model *model, Batch *batch, double *values, Error *error)
{
    EACH (group, batch) {
        if (!access_group(model, model->library.get, "Get", group, error))
            return false;
        group_unload(group, values);
    }
    return true;
}

static FmiStatus step_in_2(Model *model, double time)
{
    const Library *library = &model->library;
    FmiStatus status = library->fmi2.step(model->instance, time, model->step, true);
    int is_done = 0;
    model->is_done =
        status == FMI_DISCARD && library->fmi2.get_boolean_status &&
        is_fine(library->fmi2.get_boolean_status(model->instance, FMI2_TERMINATED, &is_done)) &&
        is_done;
    return status;
}

static FmiStatus step_in_3(Model *model, double time)
{
    bool has_event = false, is_early = false;
    double reached = time;
    return model->library.fmi3.step(model->instance, time, model->step, true, &has_event,
                                    &model->is_done, &is_early, &reached);
}

bool model_step(Model *model, double time, Error *error)
{
    FmiStatus status =
        model->description->major == 2 ? step_in_2(model, time) : step_in_3(model, time);
    if (status != FMI_DISCARD)
        return check(model, status, "DoStep", error);
    return model->is_done || fail(error, "fmi%dDoStep returned Discard; try a shorter `step`",
                                  model->description->major);
}

void model_free(Model *model)
{
    free(model->resources);
}
