// HTTP/1.1 message heads, strictly. What two parsers could read differently is refused, and every
// message is written anew.
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "net/parse.h"

#define HTTP_LARGEST_HEAD (64 * KIB)
enum {
    HTTP_MOST_FIELDS = 256
};

// No text here holds a NUL, CR or LF, so each is a C string.
typedef struct {
    char *name;  // in the sender's letter case
    char *value; // trimmed
} HttpField;

typedef struct {
    char *method; // these two in a request
    char *target;
    int status; // these two in a response
    char *reason;
    int minor; // HTTP/1.0 or 1.1
    LIST(HttpField) fields;
} HttpHead;

#define AUTO_HEAD __attribute__((cleanup(http_head_free)))

// Call again from the same start when there are more bytes. Only PARSE_DONE sets *head and *used.
// A request has at most one Host field, and in HTTP/1.1 exactly one. It may be empty, and whether
// it agrees with the target is the caller's to check.
Parse http_parse_request(Bytes input, HttpHead *head, size_t *used, Error *error);
Parse http_parse_response(Bytes input, HttpHead *head, size_t *used, Error *error);
// A request if `method` is set, else a response. With its closing empty line. A NULL `reason`
// stands for the usual one. Text that was not parsed is the caller's to check.
void http_write_head(const HttpHead *head, Buffer *out);
void http_head_free(HttpHead *head);

bool http_is_token(const char *text);
bool http_is_field_value(const char *text);
// "" for a status with no usual phrase.
const char *http_reason(int status);

// Names and list members match in any letter case.
const char *http_get(const HttpHead *head, const char *name); // the first; NULL if there is none
size_t http_count(const HttpHead *head, const char *name);
// The comma-separated members of every field of this name: trimmed, in lower case, none empty.
Strings http_members(const HttpHead *head, const char *name);
bool http_has_member(const HttpHead *head, const char *name, const char *member);
void http_add(HttpHead *head, const char *name, const char *value);
// Replaces the first in its place and removes the rest, or adds one.
void http_set(HttpHead *head, const char *name, const char *value);
void http_remove(HttpHead *head, const char *name);

// By the version and the Connection field.
bool http_keeps_alive(const HttpHead *head);
// Removes Connection, the fields that it names, Keep-Alive, Proxy-Connection, Proxy-Authorization,
// TE, Trailer, Transfer-Encoding and Upgrade. Connection cannot remove Host, Content-Length or
// Content-Encoding.
void http_remove_hop_fields(HttpHead *head);
