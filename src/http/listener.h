// libmicrohttpd, with a thread for each connection. A request is identified and admitted on its
// head alone, before a byte of its body is read.
#pragma once

#include "http/request.h"

typedef struct {
    int socket;              // listening already
    char *certificate, *key; // as PEM, or NULL
    const Strings *names;    // that a Host header may have, beside addresses and the certificate's
    int64_t most_requests;
} ListenerSettings;

// The settings must outlive it.
bool listener_open(const ListenerSettings *settings, Error *error);
// A port of 127.0.0.1 that serves the same in the clear, for evaluations of a model server; or 0.
int listener_inner_port(Error *error);
int64_t listener_requests(void);
// From now on it admits nothing.
void listener_drain(void);
void listener_close(void);
