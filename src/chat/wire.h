// One request and its response, through libcurl.
#pragma once

#include "chat/attempt.h"
#include "chat/pace.h"
#include "chat/roots.h"

// What all wires to one endpoint share.
typedef struct {
    const Api *endpoint;
    Pace pace;
    TrustedRoots roots;
    struct curl_slist *headers, *pins;
} WireSettings;

bool wire_settings_load(WireSettings *settings, Error *error);
void wire_settings_free(WireSettings *settings);

// Close it with curl_easy_cleanup.
CURL *wire_open(const WireSettings *settings);
// ATTEMPT_ANSWERED stands for any 2xx, whose body is still to be read.
Attempt wire_post(CURL *wire, const Buffer *request, Buffer *body);
// The status of a short GET, or 0. The wire is of no use afterwards.
int wire_probe(CURL *wire);
