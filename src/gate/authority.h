// A throwaway certificate authority. Its key is made in this process, and never leaves it.
#pragma once

#include <openssl/types.h>

#include "net/host.h"

// Its certificate as PEM, or NULL.
char *authority_create(void);
// Lent until the next call. Every one is for the same key.
X509 *authority_certify(const Host *host);
EVP_PKEY *authority_server_key(void);
