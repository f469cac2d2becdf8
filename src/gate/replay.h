// Answers each request with the first unused recorded exchange that has its method, URL and body.
#pragma once

#include "gate/connection.h"

bool replay_prepare(Error *error);
void replay_answer(Connection *connection);
// Adds the reply's next piece. False where the recording of it stops short.
bool replay_supply(Connection *connection);
int64_t replay_unused(void);
// What the recorded run was not denied is a difference.
void replay_note_denial(const Denial *denial);
