// Puts real credentials in the place of their placeholders, and takes them out of what comes back.
#pragma once

#include "gate/connection.h"
#include "net/http.h"

void secrets_prepare(void);
bool is_credential_header(const char *name);
// What to take out of this connection's replies; NULL if its host gets no secret.
const Needles *secrets_echoes(const Connection *connection);
// Adds the name of each secret that it used to `used`.
void secrets_insert(Connection *connection, HttpHead *request, Strings *used);
void secrets_remove(const Needles *echoes, HttpHead *reply);
