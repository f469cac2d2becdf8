// A short-lived process that shares the caller's memory and descriptors, to make a namespace.
#pragma once

#include <sys/types.h>

// Runs on a small stack beside the caller: it may make system calls, and nothing else.
#define HELPER_BODY __attribute__((no_sanitize("address", "undefined")))

typedef struct {
    pid_t pid;
    _Alignas(16) char stack[16 * 1024];
} Helper;

// `flags` adds to CLONE_VM and CLONE_FILES. The body returns 0 or an errno.
void helper_start(Helper *helper, int (*body)(void *), void *argument, int flags);
// The body's result, or why it never ran.
int helper_finish(Helper *helper);
