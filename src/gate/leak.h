// The leak filter: it searches what one request or WebSocket sends.
#pragma once

#include "detect/sieve.h"
#include "gate/connection.h"
#include "net/http.h"

typedef struct {
    const Connection *connection;
    const char *where; // the part being searched, for the record
    unsigned blocked;  // kinds, a bit for each
    unsigned reported;
    bool found_in_target;
    char *verdict; // once something is blocked: what
    Sieve sieve;
    Buffer unsearched;
} LeakWatch;

bool leak_prepare(Error *error);
// NULL if no leak rule covers the connection.
LeakWatch *leak_watch(const Connection *connection);
void leak_search_head(LeakWatch *watch, const HttpHead *request);
// Only for canaries and secrets.
bool leak_find_in_name(const char *name, Finding *found);
void leak_search_whole(LeakWatch *watch, Bytes bytes);
// Returns how many of the stream's last bytes must not leave yet.
size_t leak_search_stream(LeakWatch *watch, Bytes piece, bool last);
void leak_watch_free(LeakWatch *watch);
