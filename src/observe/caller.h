// Looks at a process that waits in a system call. Another of its threads can change its memory
// meanwhile, so what is read here is evidence, and never the ground for allowing anything.
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

typedef struct {
    pid_t thread; // as the supervisor numbers it
    int root;     // the sandbox's; -1 where the caller may have chosen another
} Caller;

typedef struct {
    int folder; // the caller's descriptor, or AT_FDCWD
    char text[PATH_MAX];
} NamedPath;

// How many of the bytes could be read, from the first.
size_t caller_read(const Caller *caller, uint64_t address, void *bytes, size_t length);
// False if it cannot be read. A text that is too long fills `size` and has no NUL.
bool caller_read_text(const Caller *caller, uint64_t address, char *text, size_t size);
bool caller_read_path(const Caller *caller, int folder, uint64_t address, NamedPath *path);
// "" if it cannot be told.
char *caller_folder(const Caller *caller, int folder);
char *caller_absolute_path(const Caller *caller, const NamedPath *path);
// An O_PATH descriptor. It can fail where the caller would not: only caller_lacks is sure.
int caller_open(const Caller *caller, const NamedPath *path, int flags);
bool caller_lacks(const Caller *caller, const NamedPath *path);
// Where the path leads once links are followed, or NULL.
char *caller_real_path(const Caller *caller, const NamedPath *path);
