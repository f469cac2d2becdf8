// --ask: holds connections to unlisted hosts until the supervisor brings an answer.
#pragma once

#include "gate/gate.h"

// Whether a person may be asked about this host at all.
bool ask_covers(const Host *host);
// Takes the accepted socket over.
void ask_about(int fd, const Host *host);
void ask_take_answer(const GateAnswer *answer);
// Denies all that still wait.
void ask_give_up(void);
