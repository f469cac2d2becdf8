// What passes between the supervisor and cloche-gate.
#pragma once

#include "base/buffer.h"
#include "policy/policy.h"

// cloche-gate starts with these two open. Over the channel come its orders, then a listener for
// each published port, each with a message of one byte. When the channel ends, the gate finishes.
enum {
    GATE_CHANNEL_FD = 3,
    GATE_PLUG_FD = 4, // to the sandbox's set-up, and later to its init
};

#define EXCHANGES_FILE "exchanges.jsonl"
#define GATE_LARGEST_PACKET (64 * KIB)
#define GATE_LAST_WORK (2 * SECOND) // for bytes that the workload sent before it ended
#define GATE_EVENT_TYPES                                                                           \
    "connection|disconnect|request|denial|leak|fault|replay_difference|host|network"
enum {
    GATE_MOST_EVENTS = 100000,
    GATE_MOST_ALARMS = 10000, // denials, leaks and differences, which other events cannot crowd out
    GATE_MOST_HOSTS = 1000,
    GATE_MOST_NOTICES = 20,
    GATE_MOST_QUESTIONS = 1000,
};

// The first byte of each packet from the gate.
typedef enum {
    GATE_READY = 'r',  // then its CA's certificate, if it has one
    GATE_FAILED = 'f', // then why
    GATE_NOTICE = 'n', // then a line for a person
    // Then events. Each is its type, its fields and one more NUL. A field is a tag, a key and a
    // value. Every type, key and value is a text with a NUL.
    GATE_EVENTS = 'e',
    GATE_EXCHANGES = 'x', // then bytes for EXCHANGES_FILE, which are scrubbed already
    GATE_QUESTION = 'q',  // then its number, a space, and HOST:PORT
    GATE_DONE = 'd',
} GatePacket;

// To a running gate: the answer to a question or, with a listener, one more port.
typedef struct {
    int64_t question;
    bool allows;
    bool is_for_run;
    uint16_t new_port;
} GateAnswer;

typedef enum {
    TAG_TEXT = 't',
    TAG_NUMBER = 'n',
    TAG_SWITCH = 's', // "1" or "0"
} FieldTag;

typedef struct {
    Strings secrets;  // the value for each of the policy's
    Strings scrubbed; // all that no record may hold
    Strings roots;    // file, certificates, file, certificates...
    char *host_roots; // those of SSL_CERT_FILE
    char *http_proxy;
    char *https_proxy;
    char *no_proxy;
    Strings reserved; // the state folder and the key
    int64_t user;     // to become; 0 to stay
    int64_t sudo_user;
    Strings denied_before; // hosts, in the run that is replayed
    bool is_recording_truncated;
} GateOrders;

// A memory file that holds both, or -1.
int gate_orders_store(const GateOrders *orders, const Policy *policy, Error *error);
bool gate_orders_load(int fd, GateOrders *orders, Policy *policy, Error *error);
void gate_orders_free(GateOrders *orders);
