// The part of a policy that says what to watch for, and what to do on seeing it.
#pragma once

#include "policy/network.h"

#define TRACE_CHOICES "programs|files|off"
typedef enum {
    TRACE_UNSET,
    TRACE_PROGRAMS,
    TRACE_FILES,
    TRACE_OFF,
} TraceMode;

#define REACTIONS "flag|pause|stop"
typedef enum {
    REACT_NOT,
    REACT_FLAG,
    REACT_PAUSE,
    REACT_STOP,
} Reaction;

#define CANARY_SLOT "{canary}"
typedef struct {
    char *path;
    char *text;
    int then;       // a Reaction
    char *contents; // the text with this run's canary
} Decoy;

// A file of which the workload gets a masked copy.
typedef struct {
    char *path;
    Strings whole, keep; // columns
    bool redact;
} Mask;

#define TRIGGER_EVENTS "exec|refused|connect|open|watch|connection|request|denial|leak|question"
// Each pattern is for the event's field of that name. Those that are set must all match.
typedef struct {
    char *event;
    char *name;
    char *command;
    char *path;
    char *access;
    char *call;
    char *host;
    char *method;
    char *kind;
    char *except; // a path that must not
    int64_t over;
    int64_t within;
    int then; // a Reaction
    char *reason;
} Trigger;

typedef struct {
    Strings watch;
    Strings tripwire;
    LIST(Decoy) decoy;
    LIST(Mask) mask;
    LIST(Trigger) when;
    int trace; // a TraceMode
    char *learn;
} Oversight;

extern const Group decoy_group, mask_group, trigger_group;

// Makes paths absolute, draws the canaries and tells the network of them. `workspace` may be NULL.
bool oversight_settle(Oversight *oversight, const char *workspace, Network *network, Error *error);
bool trigger_settle(Trigger *trigger, Oversight *oversight, const char *workspace, Network *network,
                    Error *error);
bool trigger_is_about_files(const Trigger *trigger);
// The trigger's pattern for a field of its group, or NULL if that field is no pattern or is unset.
const char *trigger_pattern(const Trigger *trigger, const Field *field);
// Frees what settling made.
void oversight_free(Oversight *oversight);
