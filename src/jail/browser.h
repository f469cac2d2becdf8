// What Chromium needs beyond the usual root. A policy asks for it by setting CLOCHE_BROWSER.
#pragma once

#include "jail/handover.h"
#include "jail/stage.h"

#define BROWSER_VARIABLE "CLOCHE_BROWSER"

// Comes after the orders' files are written.
bool browser_furnish(Stage *stage, const Orders *orders, Error *error);
