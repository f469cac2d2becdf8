// A controller, in a sandbox that lasts for one case. It gets a line of sensors, and answers with a
// line of commands.
#pragma once

#include "sim/rig.h"

typedef struct {
    const Rig *rig;
    const Sight *sight;
    Peer peer;
    double commands[MOST_PLANT_SIGNALS]; // its latest sound ones
    int64_t asked_at;                    // 0 unless it owes an answer
    int64_t latency;                     // of its latest
    bool has_answered, has_failed;
    double failed_at;
    Error failure;
} Pilot;

void pilot_begin(Pilot *pilot, const Rig *rig, const Sight *sight, Role role);
// One that still owes an answer is told nothing.
void pilot_tell(Pilot *pilot, double time, const double *sensors);
// Whether an answer came. With a `deadline` of 0, and for its first, it waits as long as it may.
bool pilot_hear(Pilot *pilot, double time, int64_t deadline);
// If it has failed, `failure` is then a whole sentence.
void pilot_end(Pilot *pilot, double time, bool is_last);
