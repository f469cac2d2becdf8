// The workload's standard streams. It gets pipes or a private terminal, never the caller's own
// descriptors, and the supervisor copies bytes between the two without reading meaning into them.
#pragma once

#include <poll.h>

#include "jail/handover.h"
#include "jail/identity.h"
#include "record/writer.h"
#include "supervisor/terminal.h"

// A flow for each standard stream, and one for keys on their way to the private terminal.
enum {
    RELAY_STREAMS = 3,
    RELAY_KEYS = 3,
    RELAY_FLOWS = 4,
    RELAY_CHUNK = 64 * 1024
};

typedef struct {
    int outer; // the caller's descriptor
    int inner; // the supervisor's end toward the sandbox; -1 once the stream is over
    size_t start;
    size_t end;
    char bytes[RELAY_CHUNK];
} Flow;

typedef struct {
    Flow flows[RELAY_FLOWS];
    Attachment recorded[RELAY_STREAMS];
    int workload_ends[RELAY_STREAMS]; // -1 where it gets the private terminal
    int terminal_stream;              // the caller's descriptor that shows that terminal, or 0
    bool interactive;                 // it is stdin too, and gets every key
    bool has_keys;  // else it gets them only while the workload asks for keys one by one, or unseen
    bool merged;    // stdout and stderr are one file, so they share a flow to keep their order
    bool is_direct; // stdin and stdout are pipes that cloche made for it alone, and are handed in
    int unread_input; // the workload's end of stdin, kept if stdin can be wound back
    int64_t input_read;
    int64_t input_in_transit; // taken from the pipe for a guest, which did not use it
    int64_t last_key_time;
    Terminal terminal;
} Relay;

bool relay_open(Relay *relay, const Identity *identity, int64_t record_limit, Error *error);
// Once the sandbox has its own copies.
void relay_drop_workload_ends(Relay *relay);
TerminalSettings relay_terminal_settings(const Relay *relay);
// Takes over the private terminal's master.
void relay_attach_terminal(Relay *relay, int master);
void relay_resize(const Relay *relay);

// Input is left alone until the workload has `started`, so a refused run consumes none.
void relay_wants(Relay *relay, bool started, struct pollfd watched[RELAY_FLOWS]);
// Never blocks for long. Fails if recording does, or if output cannot be written.
bool relay_move(Relay *relay, const struct pollfd watched[RELAY_FLOWS], Record *record,
                Error *error);
void relay_end_input(Relay *relay);
bool relay_has_output(const Relay *relay);
// Records what output is left without passing it on, and closes everything.
bool relay_close(Relay *relay, Record *record, bool abrupt, Error *error);
