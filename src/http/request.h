// One request, as its handler sees it. By then the asker has been identified and admitted, and all
// that was given has been held to the route's description.
#pragma once

#include "fleet/box.h"
#include "http/target.h"
#include "net/parse.h"

typedef struct Request Request;
typedef struct Route Route;
typedef struct Link Link;

// It replies, or fails. It may block: each connection has a thread.
typedef bool Handler(Request *request, Error *error);

typedef struct {
    const char *id; // an operationId; NULL ends a table
    Handler *handle;
} Operation;

typedef enum {
    STREAM_MORE,
    STREAM_DONE,
    STREAM_BROKEN, // the connection is cut, so that a part cannot pass for the whole
} StreamStep;
// Adds what there is to send, and waits if there is nothing.
typedef StreamStep StreamSource(Request *request, Buffer *out);

struct Request {
    struct MHD_Connection *connection;
    Link *link;
    const char *method;
    char *raw_target;
    RequestTarget target;
    const Route *route;
    Asker asker;
    Box *box;      // for a route inside a sandbox
    json_t *given; // the path's parameters and the query's
    json_t *body;
    Buffer received;
    // An upload's handler is called before the body comes, and sets these.
    bool (*take)(Request *request, Bytes bytes, Error *error);
    Handler *finish;
    void *state;
    void (*release)(void *state);
    int status;
    struct MHD_Response *response;
    StreamSource *source;
    Buffer outgoing;
    size_t sent;
    StreamStep step;
    bool has_begun, is_admitted, has_read_all, is_endless, is_queued;
};

// "" if there is none.
const char *request_header(const Request *request, const char *name);
typedef void HeaderVisitor(const char *name, const char *value, void *context);
void request_each_header(const Request *request, HeaderVisitor *visit, void *context);
// -1 if it did not say.
int64_t request_length(const Request *request);
const char *request_given(const Request *request, const char *name);
int64_t request_number(const Request *request, const char *name, int64_t usual);
// Zeroed memory that lasts as long as the request. `release` may be NULL.
void *request_keep(Request *request, size_t size, void (*release)(void *state));

// Each yields true, for `return reply_...`. This one takes `value` over, and is false for NULL.
bool reply_json(Request *request, int status, json_t *value);
bool reply_empty(Request *request, int status);
bool reply_bytes(Request *request, const char *type, Bytes bytes);
// `length` is -1 if it is not known.
bool reply_stream(Request *request, int status, const char *type, int64_t length,
                  StreamSource *source);
// A download of a plain file, which is taken over.
bool reply_file(Request *request, int *file, const char *type, const char *name);
void reply_header(Request *request, const char *name, const char *value);
// In the route's own form. It enters a refusal in the ledger.
void reply_error(Request *request, const Error *error);
json_t *describe_error(const Request *request, const Error *error);
// {"KEY": items}, or NULL if `items` is. It takes them over.
json_t *listing(const char *key, json_t *items);
