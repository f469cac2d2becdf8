// An FMU's binary, and the few functions of the FMI 2 and FMI 3 C APIs that cloche calls.
#pragma once

#include "fmu/description.h"

typedef enum {
    FMI_OK,
    FMI_WARNING,
    FMI_DISCARD,
    FMI_ERROR,
    FMI_FATAL,
    FMI_PENDING,
} FmiStatus;

enum {
    FMI2_CO_SIMULATION = 1, // an fmi2Type
    FMI2_TERMINATED = 3,    // an fmi2StatusKind
};

typedef struct {
    void (*log)(void *environment, const char *instance_name, FmiStatus status,
                const char *category, const char *pattern, ...);
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *memory);
    void (*step_finished)(void *environment, FmiStatus status);
    void *environment;
} Fmi2Callbacks;

typedef void Fmi3Log(void *environment, FmiStatus status, const char *category,
                     const char *message);

// A getter or a setter.
typedef union {
    FmiStatus (*in_2)(void *instance, const uint32_t *references, size_t count, void *values);
    FmiStatus (*in_3)(void *instance, const uint32_t *references, size_t count, void *values,
                      size_t value_count);
} Accessor;

typedef struct {
    struct {
        void *(*instantiate)(const char *name, int kind, const char *guid, const char *resources,
                             const Fmi2Callbacks *callbacks, int is_visible, int is_logging);
        FmiStatus (*set_up)(void *instance, int has_tolerance, double tolerance, double start,
                            int has_stop, double stop);
        FmiStatus (*enter_initialization)(void *instance);
        FmiStatus (*step)(void *instance, double time, double step, int never_rolls_back);
        FmiStatus (*get_boolean_status)(void *instance, int kind, int *value);
    } fmi2;
    struct {
        void *(*instantiate)(const char *name, const char *token, const char *resources,
                             bool is_visible, bool is_logging, bool uses_events,
                             bool may_return_early, const uint32_t *intermediates,
                             size_t intermediate_count, void *environment, Fmi3Log *log,
                             void (*on_intermediate)(void));
        FmiStatus (*enter_initialization)(void *instance, bool has_tolerance, double tolerance,
                                          double start, bool has_stop, double stop);
        FmiStatus (*step)(void *instance, double time, double step, bool never_rolls_back,
                          bool *has_event, bool *is_done, bool *is_early, double *reached);
    } fmi3;
    FmiStatus (*exit_initialization)(void *instance);
    FmiStatus (*terminate)(void *instance);
    void (*free_instance)(void *instance);
    Accessor get[TYPE_OTHER], set[TYPE_OTHER]; // NULL where the binary has none
} Library;

// It stays loaded, since many models leave threads or exit handlers behind.
bool library_load(Library *library, const Description *description, const char *folder,
                  Error *error);
