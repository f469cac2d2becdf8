// Landlock: a second wall around the files, behind the mount namespace.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// Version 1 refuses every rename or link between folders, which breaks ordinary work.
enum {
    LANDLOCK_USABLE_ABI = 2
};
// From this version on, a socket that was made outside cannot be connected to.
enum {
    LANDLOCK_SOCKET_ABI = 9
};

// 0 where the kernel has none.
int landlock_abi(void);
// Leaves this process able to read and run only beneath `readable`, and to write only beneath
// `writable`. A socket named in either list may be connected to. Missing paths are passed over.
bool landlock_confine(const Strings *readable, const Strings *writable, Error *error);
// The same, and any socket beneath `reachable` may be connected to.
bool landlock_confine_reaching(const Strings *readable, const Strings *writable,
                               const Strings *reachable, Error *error);
