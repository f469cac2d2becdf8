// The generated files of a sandbox's /etc.
#pragma once

#include "jail/handover.h"
#include "jail/identity.h"
#include "jail/view.h"

#define SANDBOX_HOSTNAME "cloche"

void furnish_etc(const View *view, const Identity *identity, const char *user, bool has_gate,
                 Orders *orders);
// The caller's name and address; with no view, nobody's.
void furnish_git(const View *view, Orders *orders);
