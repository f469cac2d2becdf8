// Masked copies of files, to stand in for the real ones.
#pragma once

#include "jail/view.h"

// Fills in view->masked, one for each mask of the policy. `cloche data mask` does the reading.
bool masks_make(View *view, const Oversight *oversight, Error *error);
