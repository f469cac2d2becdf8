// Mounts a host path that is read-only or written straight through.
#pragma once

#include "jail/stage.h"

bool share_mount(Stage *stage, const Share *share, Error *error);
// Those of the share's paths that an overlay must white out.
Strings share_concealed(const Share *share);
