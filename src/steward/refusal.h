// In the server, an error's code may be the HTTP status that it is to be answered with.
#pragma once

#include "base/error.h"

enum {
    STATUS_OK = 200,
    STATUS_CREATED = 201,
    STATUS_ACCEPTED = 202,
    STATUS_NO_CONTENT = 204,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_TOO_SLOW = 408,
    STATUS_CONFLICT = 409,
    STATUS_TOO_LARGE = 413,
    STATUS_WRONG_TYPE = 415,
    STATUS_FULL = 429,
    STATUS_BROKEN = 500,
    STATUS_UNSUPPORTED = 501,
    STATUS_GONE_INSIDE = 502,
    STATUS_UNAVAILABLE = 503,
    STATUS_TIMED_OUT = 504,
    STATUS_NO_ROOM = 507,
};

#define refuse(error, status, ...)                                                                 \
    (error_set(error, __VA_ARGS__), (error)->code = (status), failed())
// For a function that yields a pointer.
#define refuse_null(error, status, ...)                                                            \
    (error_set(error, __VA_ARGS__), (error)->code = (status), NULL)

// An error with no code is the caller's mistake, and one with an errno the server's.
int error_status(const Error *error);
