// Decides what each column of a frame holds, from all of its values.
#pragma once

#include "table/frame.h"

bool frame_find_kinds(Frame *frame, const char *path, const TableOptions *options, Error *error);
