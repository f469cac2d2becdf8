// The supervisor's side of the gate: it starts it, records what it reports, and ends it.
#pragma once

#include <sys/types.h>

#include "jail/gate_link.h"
#include "policy/reach.h"
#include "record/writer.h"

typedef struct {
    pid_t process; // 0 where the policy needs no gate
    int channel;
    int plug; // the sandbox's end, until set-up has it
    Doors doors;
    GateOrders orders;
    Attachment exchanges;
    size_t event_count;
    Strings notices;
    size_t notices_shown;
    bool is_ready;
    bool is_done;
} GateProcess;

#define GATE_ABSENT                                                                                \
    {                                                                                              \
        .channel = -1, .plug = -1                                                                  \
    }

// gate_process.c
bool gate_start(GateProcess *gate, const char *program, const Network *network, Error *error);
// Sends the orders, and the listeners for published ports.
bool gate_instruct(GateProcess *gate, const Policy *policy, Error *error);
// Waits until the gate is confined and ready, or until `set_up` has something to say. *authority
// gets the certificate of its CA.
bool gate_await(GateProcess *gate, int set_up, char **authority, Error *error);
// Lets it deliver what is left, and records that.
bool gate_finish(GateProcess *gate, Record *record, Error *error);
void gate_close(GateProcess *gate);

// gate_reports.c
// Takes one packet. Fails if the gate has died or recording does.
bool gate_take_report(GateProcess *gate, Record *record, Error *error);
// Unless `must`, it leaves them for later where stderr would block.
void gate_show_notices(GateProcess *gate, bool is_raw_terminal, bool must);
