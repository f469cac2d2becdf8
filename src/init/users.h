// The sandbox's users and groups, as its own /etc has them now.
#pragma once

#include "jail/handover.h"

// Gives the orders that user's account and variables, and their home if they start in a home.
// It is written USER or USER:GROUP, each a name or a number. Without a colon, TENANT is also
// whoever the orders have already. The error's code is EUSERS.
bool users_adopt(const char *written, Orders *orders, Error *error);
// These two yield the number where there is no name. The text holds until the next call.
const char *user_with_id(uid_t uid);
const char *group_with_id(gid_t gid);
