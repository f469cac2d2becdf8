// Budgets and bandwidth: how much a connection may still move. Bytes are counted as they cross the
// sandbox's edge, TLS included, and all hosts that match one setting share it.
#pragma once

#include "gate/connection.h"

typedef enum {
    FROM_CLIENT,
    TO_CLIENT,
} Direction;

void allowance_prepare(void);
// Each of these three denies and aborts the connection where a budget is spent.
size_t allowance_of(Connection *connection, Direction direction);
void allowance_charge(Connection *connection, Direction direction, size_t bytes);
bool allowance_is_left(Connection *connection);
// Counts one request, unless a budget is spent.
bool allowance_take_request(const Connection *connection, Error *error);
