// A request's path and query, decoded. It does no I/O.
#pragma once

#include "record/json.h"

#define LONGEST_TARGET (16 * KIB)

typedef struct {
    Strings steps;
    json_t *query; // texts; those of a repeated key are joined by commas
} RequestTarget;

bool request_target_parse(const char *text, RequestTarget *target, Error *error);
void request_target_free(RequestTarget *target);
// Adds the pairs of "a=1&b=2" to an object.
bool query_parse(const char *text, json_t *pairs, Error *error);
// NULL unless it decodes to UTF-8 with no NUL.
char *url_decode(const char *text, size_t length, bool is_query);
