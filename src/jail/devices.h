// The sandbox's /dev and /proc.
#pragma once

#include "jail/stage.h"

bool devices_show_usual(Stage *stage, Error *error);
// One more of the host's character devices, which the caller may open.
bool devices_show(Stage *stage, const char *path, Error *error);
bool devices_show_processes(Stage *stage, Error *error);
