// What `cloche serve` was asked for, checked and opened before anything starts.
#pragma once

#include "http/listener.h"
#include "server/server.h"

typedef struct {
    char *listen, *certificate, *key;
    Strings names, templates;
    int64_t spares, most_sandboxes, grace;
    int weaker;
    bool is_plain, owns_cgroup, json;
    Household household;
    ListenerSettings listener;
    char *url;
    char *owner; // a name for the first token
} ServeSettings;

// An exit code, or -1 to go on.
int serve_settings_read(char **words, ServeSettings *settings);
