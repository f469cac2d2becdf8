// The sandbox's name server. It answers from the policy alone, with stand-in addresses, so a name
// never causes a query outside until a connection to it has been allowed.
#pragma once

#include "net/host.h"

// Answers the queries that wait on the socket. False if there were none.
bool names_answer(int socket);
// The host that the workload means by this endpoint.
Host names_host_at(const Endpoint *endpoint);
