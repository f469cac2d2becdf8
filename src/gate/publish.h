// The way in: a listener on the host's loopback for each published port. Loopback is not trusted,
// so it serves only the caller's own processes, and no web page from elsewhere.
#pragma once

#include "gate/dial.h"
#include "net/http.h"

// Takes the listener over. Call it before the gate is confined.
bool publish_open(const PublishedPort *ports, int listener, Error *error);
void publish_close(void);
// Host and Origin must name this machine.
bool publish_vet_request(const HttpHead *request, Error *error);

// Only a process inside can make a socket there, so init does.
void publish_ask_for_sockets(void);
bool publish_take_sockets(Dial *dial);
