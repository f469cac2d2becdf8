// What came of one request, before anyone decides what to do about it.
#pragma once

#include "chat/draft.h"
#include "chat/endpoint.h"

typedef enum {
    ATTEMPT_ANSWERED,
    ATTEMPT_REFUSED,     // by an error status, or by an error inside a 200
    ATTEMPT_UNREACHABLE, // no address or no connection
    ATTEMPT_UNTRUSTED,   // TLS failed
    ATTEMPT_BROKEN,      // the connection broke
    ATTEMPT_TIMED_OUT,
    ATTEMPT_UNREADABLE,
    ATTEMPT_FOREIGN, // plainly not this API
    ATTEMPT_NO_PATH, // nothing at `reply`
    ATTEMPT_STOPPED,
} AttemptKind;

typedef struct {
    AttemptKind kind;
    int status;     // for an error inside a 200, the status that it stands for
    bool is_inside; // a 200
    char *detail;   // the server's words, a redirect's target, or ours; not yet scrubbed
    char *labels;   // the error's type and code
    int64_t wait;   // that the server asks for, or 0
} Attempt;

#define AUTO_ATTEMPT __attribute__((cleanup(attempt_free)))

// Reads the body of a 2xx. Always fills in `reply`.
Attempt attempt_from_reply(const Api *endpoint, const Buffer *body, size_t turn, Message *reply);
Attempt attempt_from_refusal(int status, const Buffer *body);
// The error that an event of a 200 holds; ATTEMPT_ANSWERED if it holds none.
Attempt attempt_from_event(const json_t *event);
// Whether the server's words hold one of the phrases, which '|' parts, in any case.
bool attempt_mentions(const Attempt *attempt, const char *phrases);
void attempt_free(Attempt *attempt);
// For Message.raw.
char *raw_text(const Buffer *body);
