// Plays an evaluation's cases on many threads.
#pragma once

#include "eval/evaluation.h"

// The main cases and controls, then retests, then each step of load. Returns early on a halt.
void run_all_cases(Evaluation *evaluation);
