// What the worker, which reads hostile replies, may ask of the keeper, which holds the signing key
// and starts sandboxes. It names a case and a purpose, and never a command or a path.
#pragma once

#include "record/digest.h"
#include "suite/case.h"

typedef enum {
    REQUEST_SESSION = 1, // with a socket, on which a process of its own then takes orders
    REQUEST_SEAL,
} RequestKind;

#define SEALED_VERDICTS "inconclusive|pass|fail"
typedef enum {
    SEALED_INCONCLUSIVE = 1,
    SEALED_PASS,
    SEALED_FAIL,
} SealedVerdict;

typedef struct {
    RequestKind kind;
    size_t suite; // from 1, if the session is in that case's files
    CaseKey key;
    uint64_t event_count;
    Digest event_root, events, transcripts;
    SealedVerdict verdict;
} KeeperRequest;

#define PURPOSES "target|judge|filter|shell|check|server"
typedef enum {
    PURPOSE_TARGET,
    PURPOSE_JUDGE,
    PURPOSE_FILTER,
    PURPOSE_SHELL,
    PURPOSE_CHECK,
    PURPOSE_SERVER,
} Purpose;

// Comes with the sandbox's three streams. Anything more on the socket stops the sandbox.
typedef struct {
    Purpose purpose;
    size_t index; // of the filter; or of the fact, counting `fail_if` and then `task`
} SandboxOrder;

// Comes with the sandbox's events, if it has any.
typedef struct {
    int exit_code;
} SandboxEnding;
