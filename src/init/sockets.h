// Makes sockets inside the sandbox for the gate, which connects them to a published port.
#pragma once

#include <stdbool.h>

// Answers one request with an IPv4 socket and, if there is IPv6, a second. False once the gate is
// gone.
bool sockets_serve(int plug);
