// An error is errno plus a sentence for a person. Libraries fill one in and never print.
#pragma once

#include <stdbool.h>

typedef struct {
    int code;
    char text[1024];
} Error;

void error_set(Error *error, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void error_set_errno(Error *error, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void error_prefix(Error *error, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void error_append(Error *error, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

static inline bool failed(void)
{
    return false;
}

// Each yields false, so that `return fail(...)` reports and leaves in one step.
#define fail(...) (error_set(__VA_ARGS__), failed())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), failed())
#define fail_within(...) (error_prefix(__VA_ARGS__), failed())
#define fail_with_remedy(...) (error_append(__VA_ARGS__), failed())
