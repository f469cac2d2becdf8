// Services that the policy declares. Their files are read once, before the workload starts.
#pragma once

#include "gate/connection.h"

bool mock_prepare(Error *error);
// The first route that matches answers.
void mock_answer(Connection *connection);
