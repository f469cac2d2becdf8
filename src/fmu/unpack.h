// An FMU is a zip file.
#pragma once

#include "base/error.h"

// Into an empty folder. Only plain files and folders are made, and only below it.
bool unpack_fmu(const char *path, int folder, Error *error);
