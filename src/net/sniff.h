// Tells a connection's protocol from the client's first bytes.
#pragma once

#include "net/parse.h"

typedef enum {
    SNIFF_UNSURE, // too short to tell
    SNIFF_TLS,
    SNIFF_HTTP, // or something that a lenient server would take for it
    SNIFF_SSH,
    SNIFF_OTHER,
} Sniff;

Sniff sniff(Bytes input);
