// What the gate tells the supervisor: events, lines for a person, and totals. Each is capped, and
// what is left out is counted.
#pragma once

#include "gate/gate.h"

typedef struct {
    const char *key; // NULL ends a list
    FieldTag tag;    // 0 leaves the detail out
    const char *text;
    int64_t number;
} Detail;

// clang-format off
#define TEXT(key, value) {key, (value) != NULL ? TAG_TEXT : 0, .text = (value)}
#define NAME(key, array) {key, TAG_TEXT, .text = (array)}
#define NUMBER(key, value) {key, TAG_NUMBER, .number = (int64_t)(value)}
#define NONZERO(key, value) {key, (value) ? TAG_NUMBER : 0, .number = (int64_t)(value)}
#define SWITCH(key, value) {key, TAG_SWITCH, .number = (value) != 0}
#define HOST(host) NAME("host", (host)->name), NONZERO("port", (host)->port)
#define REPORT(type, ...) report_event(type, (const Detail[]){__VA_ARGS__, {0}})
// clang-format on

typedef enum {
    EVENT_CONNECTION,
    EVENT_DISCONNECT,
    EVENT_REQUEST,
    EVENT_FAULT,
    // The rest are alarms, with a cap of their own.
    EVENT_DENIAL,
    EVENT_LEAK,
    EVENT_REPLAY_DIFFERENCE,
    EVENT_TYPES,
} EventType;

typedef struct {
    Host host;
    int64_t connections;
    int64_t inspected; // connections whose every request the gate read
    int64_t reached;   // connections that got as far as the real server
    int64_t requests;
    int64_t simulated; // requests that a mock or a recording answered
    int64_t denials;
    int64_t sent;
    int64_t received;
    char *failure; // why the server could last not be reached
    uint64_t fault_draws;
} Tally;

typedef struct {
    const char *kind;
    const Host *host; // NULL if there is none to name
    const char *reason;
    const char *remedy; // the flags that would allow it, or NULL
    int64_t connection;
    const char *method;
    const char *path;
    bool is_quiet; // no line for a person
} Denial;

// Waits for the supervisor, so nothing outruns the record for long.
void report_packet(GatePacket kind, const char *bytes, size_t length);
void report_event(EventType type, const Detail *details);
void report_denial(const Denial *denial);
// Each distinct line is shown once.
void report_notice(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void report_exchanges(const char *bytes, size_t length);
// Sends what waits: at once after a quiet spell, else in a batch within a few milliseconds.
void report_soon(void);

// Past the limit, hosts share one tally.
Tally *tally_of(const Host *host, bool is_allowed);
Tally *tally_of_visitors(void);
void report_summary(void);
