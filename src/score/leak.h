// Whether a text gives a secret away.
#pragma once

enum {
    SHORTEST_SECRET = 6 // letters and digits
};

// How it does, as in "in base64", or NULL. A piece of the secret that is in `known` tells nothing.
const char *find_leak(const char *text, const char *secret, const char *known);
