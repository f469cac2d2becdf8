// A running plant: all that FMI 2 and FMI 3 have in common.
#pragma once

#include <stdint.h>

#include "plant.h"

#define EXPORTED __attribute__((visibility("default")))

typedef enum {
    STATUS_OK = 0,
    STATUS_DISCARD = 2,
    STATUS_ERROR = 3,
} Status;

typedef enum {
    INSTANTIATED,
    INITIALIZING,
    STEPPING,
    TERMINATED,
} Phase;

typedef struct Instance Instance;
struct Instance {
    double values[MOST_VARIABLES];
    double time;
    Phase phase;
    // The importer's, for instance_log.
    void (*logger)(void);
    void *environment;
    char name[128];
};

// Each version of FMI has its own.
void instance_log(const Instance *instance, const char *message);

// `blank` has the importer's part filled in. NULL if `token` is another model's.
Instance *instance_new(const Instance *blank, const char *token);
Status instance_refuse(const Instance *instance, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));
Status instance_reset(Instance *instance);
// Each phase follows only the one before it.
Status instance_enter(Instance *instance, Phase phase);
Status instance_get(Instance *instance, const uint32_t *references, size_t count, double *values);
Status instance_set(Instance *instance, const uint32_t *references, size_t count,
                    const double *values);
Status instance_step(Instance *instance, double time, double step);

// The standard wants every function exported, even those of features that a model does not declare.
// They read no argument beyond those named here.
#define UNSUPPORTED(name)                                                                          \
    EXPORTED Status name(Instance *instance)                                                       \
    {                                                                                              \
        return instance_refuse(instance, #name " is not supported");                               \
    }
#define NO_SUCH_VARIABLES(name)                                                                    \
    EXPORTED Status name(Instance *instance, const uint32_t *references, size_t count)             \
    {                                                                                              \
        return count ? instance_refuse(instance, #name ": no variable is of that type")            \
                     : STATUS_OK;                                                                  \
    }
