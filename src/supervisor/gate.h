// The supervisor's side of the gate: it starts it, records what it reports, and ends it.
#pragma once

#include <sys/types.h>

#include "jail/gate_link.h"
#include "observe/journal.h"
#include "policy/reach.h"
#include "record/writer.h"

typedef struct {
    pid_t process; // 0 where the policy needs no gate
    int channel;
    int plug;   // the sandbox's end, until set-up has it
    int spares; // under --ask, set-up sends sockets here for ports that are needed later
    int spares_sender;
    Journal *journal;
    char *question; // in the packet just taken
    Doors doors;
    GateOrders orders;
    Attachment exchanges;
    size_t event_count;
    Backlog notices;
    bool is_ready;
    bool is_done;
} GateProcess;

#define GATE_ABSENT                                                                                \
    {                                                                                              \
        .channel = -1, .plug = -1, .spares = -1, .spares_sender = -1                               \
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
