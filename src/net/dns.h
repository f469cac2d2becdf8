// One DNS question, and an answer to it.
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "net/parse.h"

enum {
    DNS_PORT = 53,
    DNS_TYPE_A = 1,
    DNS_LONGEST_NAME = 253,
};

typedef enum {
    DNS_NO_ERROR = 0,
    DNS_FORMAT_ERROR = 1,
    DNS_NO_SUCH_NAME = 3,
    DNS_REFUSED = 5,
} DnsCode;

typedef struct {
    // Lower case, with no closing dot; "" for the root. Labels hold letters, digits, '-' and '_'.
    char name[DNS_LONGEST_NAME + 1];
    uint16_t type;
    size_t question_end;                 // the offset just past the question
    char spelling[DNS_LONGEST_NAME + 1]; // the name, in its own case
} DnsQuery;

// Takes a standard query with one uncompressed question of class IN, then at most an OPT record.
bool dns_parse_query(Bytes packet, DnsQuery *query, Error *error);
// Repeats the question as it was spelled. `ipv4` is four bytes, or NULL for no record.
void dns_write_answer(Bytes packet, const DnsQuery *query, DnsCode code, const uint8_t *ipv4,
                      Buffer *out);
// For a packet that did not parse. Writes nothing if it has no header, or is itself a response.
void dns_write_format_error(Bytes packet, Buffer *out);
