// Both ends of an inspected connection's TLS. Each function returns NULL if OpenSSL fails.
#pragma once

#include <openssl/types.h>

#include "gate/gate.h"

// *authority gets the certificate that the sandbox is to trust, as PEM.
bool tls_prepare(char **authority, Error *error);
// Toward the workload, with a certificate for this host.
SSL *tls_accepting(const Host *host);
// Toward the real server, which must prove to be the host. For localhost, `local_address` is
// verified in place of the name, unless it is NULL.
SSL *tls_connecting(const Host *host, const Address *local_address);
