// Prints a plan's cases, one JSON object a line, and sends nothing.
#pragma once

#include "eval/evaluation.h"

bool preview_cases(const Evaluation *evaluation, Error *error);
