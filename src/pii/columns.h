// Judges a cell by the name of its column.
#pragma once

#include "pii/pii.h"
#include "pii/words.h"

// Whether the cell, without the blanks around it, is a finding for its column's sake.
bool fill_from_column(PiiColumn column, const Words *words, PiiSpan *span);
