// An exchange with its secrets removed: written to the recording, or compared with one.
// Each function takes a NULL transcript, and then does nothing.
#pragma once

#include <openssl/types.h>

#include "gate/connection.h"
#include "net/http.h"

#define TRANSCRIPT_KEPT_START (64 * KIB)
enum {
    EXCHANGES_FORMAT = 1
};

typedef struct {
    const Connection *connection;
    int64_t number; // in the recording; 0 if it is not there
    char *method;
    char *url;
    char sha256[65]; // of the request's body, once that has ended
    Buffer start;    // of the same, to say where it differs
    EVP_MD_CTX *hash;
    Needles boundary; // of a multipart body, which is random in each run
    Replacer without_boundary;
    Replacer request_scrubber;
    Replacer reply_scrubber;
} Transcript;

// NULL unless the run records or replays.
Transcript *transcript_open(const Connection *connection, const HttpHead *request);
void transcript_request(Transcript *transcript, const HttpHead *request);
void transcript_request_body(Transcript *transcript, Bytes piece, bool last);
void transcript_reply(Transcript *transcript, const HttpHead *reply);
void transcript_reply_body(Transcript *transcript, Bytes piece, bool last);
void transcript_free(Transcript *transcript);

int64_t transcripts_kept(void);
bool transcripts_truncated(void);
