// The process that talks to the target. It can write to the record's two open files, and no other.
#pragma once

#include "eval/evaluation.h"

// Opens what it needs, before it gives up the host's files.
bool worker_prepare(Evaluation *evaluation, Error *error);
// Runs the plan, ends the record, and asks for its seal. `earlier` holds the transcripts to resume
// from, or is -1.
bool worker_run(Evaluation *evaluation, int earlier, Error *error);
