// A TLS ClientHello, read only for the server that it names.
#pragma once

#include "base/buffer.h"
#include "net/parse.h"

#define HELLO_LARGEST (32 * KIB) // with its record headers

typedef struct {
    char server_name[254];    // lower case, with no closing dot; "" if there is none
    bool has_encrypted_hello; // browsers also send a dummy of this extension
} ClientHello;

// `input` is a connection's first bytes. The hello may span records, and more may follow it.
Parse hello_parse(Bytes input, ClientHello *hello, Error *error);
