// Judges a cell by the name of its column.
#pragma once

#include "pii/pii.h"

// Whether the cell, without the blanks around it, can be one value of the hinted type.
bool fill_from_column(PiiType hint, const char *text, size_t length, PiiSpan *span);
