// The sandbox's users and groups, as its own /etc has them now.
#pragma once

#include "jail/handover.h"

// Gives the orders that user's account and variables, and their home if they start in a home.
// The error's code is EUSERS.
bool users_adopt(const char *name, Orders *orders, Error *error);
// These two yield the number where there is no name. The text holds until the next call.
const char *user_with_id(uid_t uid);
const char *group_with_id(gid_t gid);
