#include "gate/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "gate/refusals.h"
#include "gate/replay.h"
#include "gate/transcript.h"

#define PAYLOAD (GATE_LARGEST_PACKET - 1)
#define BETWEEN_FLUSHES (10 * MILLISECOND) // waking the supervisor costs more than an event does
#define FLUSH_AT (GATE_LARGEST_PACKET / 2)
enum {
    LONGEST_TEXT = 1000
};

static const char *const type_names[EVENT_TYPES] = {
    "connection", "disconnect", "request", "fault", "denial", "leak", "replay_difference"};

static Buffer events = {.maximum = PAYLOAD};
static Buffer exchanges = {.maximum = 16 * MIB};
static int64_t counts[EVENT_TYPES];
static int64_t written[2]; // of ordinary events, and of alarms
static int64_t folded;
static int64_t last_flush;
static Strings notices;
static LIST(Tally *) tallies;
static Tally visitors;
static Tally other_hosts = {.host = {.name = "*"}};

void report_packet(GatePacket kind, const char *bytes, size_t length)
{
    struct iovec parts[] = {{&(char){(char)kind}, 1}, {(void *)bytes, length}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
    if (TEMP_FAILURE_RETRY(sendmsg(GATE_CHANNEL_FD, &packet, MSG_NOSIGNAL)) < 0)
        _exit(1);
}

static void flush(GatePacket kind, Buffer *waiting)
{
    for (size_t at = 0; at < waiting->length; at += PAYLOAD)
        report_packet(kind, waiting->data + at,
                      waiting->length - at < PAYLOAD ? waiting->length - at : PAYLOAD);
    buffer_drop_front(waiting, waiting->length);
}

static void report_flush(void)
{
    flush(GATE_EVENTS, &events);
    flush(GATE_EXCHANGES, &exchanges);
    last_flush = monotonic_now();
}

static void on_flush_due(int fd, short what, void *is_planned)
{
    (void)fd, (void)what;
    *(bool *)is_planned = false;
    report_flush();
}

void report_soon(void)
{
    static bool is_planned;
    if (is_planned || !(events.length || exchanges.length))
        return;
    struct timeval pause = {0, BETWEEN_FLUSHES / 1000};
    is_planned = monotonic_now() - last_flush < BETWEEN_FLUSHES &&
                 event_base_once(gate.loop, -1, EV_TIMEOUT, on_flush_due, &is_planned, &pause) == 0;
    if (!is_planned)
        report_flush();
}

void report_exchanges(const char *bytes, size_t length)
{
    buffer_add(&exchanges, bytes, length);
    if (exchanges.length >= FLUSH_AT)
        report_flush();
}

static void add_text(const char *text)
{
    buffer_add(&events, text, strnlen(text, LONGEST_TEXT));
    buffer_add(&events, "", 1);
}

// Scrubbing comes first: the front half of a secret would not be known again.
static void add_detail(const Detail *detail)
{
    char number[24];
    AUTO_FREE char *clean = detail->text ? replace_all(&gate.unrecordable, detail->text) : NULL;
    snprintf(number, sizeof number, "%" PRId64, detail->number);
    buffer_add(&events, &(char){(char)detail->tag}, 1);
    add_text(detail->key);
    add_text(clean ? clean : number);
}

static void write_event(const char *type, const Detail *details)
{
    add_text(type);
    for (; details->key; details++)
        if (details->tag)
            add_detail(details);
    add_text("");
    if (events.length >= FLUSH_AT)
        report_flush();
}

void report_event(EventType type, const Detail *details)
{
    bool is_alarm = type >= EVENT_DENIAL;
    counts[type]++;
    if (written[is_alarm]++ < (is_alarm ? GATE_MOST_ALARMS : GATE_MOST_EVENTS))
        write_event(type_names[type], details);
    else
        folded++;
}

void report_notice(const char *pattern, ...)
{
    if (notices.count > GATE_MOST_NOTICES)
        return;
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    AUTO_FREE char *clean = replace_all(&gate.unrecordable, length < 0 ? pattern : text);
    clean[strnlen(clean, LONGEST_TEXT)] = '\0';
    if (strings_has(&notices, clean))
        return;
    strings_add(&notices, clean);
    const char *line = notices.count > GATE_MOST_NOTICES
                           ? "the gate has more to say; `cloche show` and the record have it"
                           : clean;
    report_packet(GATE_NOTICE, line, strlen(line));
}

void report_denial(const Denial *denial)
{
    const Host *host = denial->host;
    const char *remedy =
        gate.network->replay ? NULL : denial->remedy; // no flag adds to a recording
    if (gate.network->replay)
        replay_note_denial(denial);
    if (host)
        tally_of(host, false)->denials++;
    REPORT(EVENT_DENIAL, TEXT("kind", denial->kind), TEXT("host", host ? host->name : NULL),
           NONZERO("port", host ? host->port : 0), NONZERO("connection", denial->connection),
           TEXT("method", denial->method), TEXT("path", denial->path),
           TEXT("reason", denial->reason), TEXT("remedy", remedy));
    if (!denial->is_quiet)
        report_notice("denied %s%s%s%s: %s%s%s", denial->method ? denial->method : "",
                      denial->method ? " " : "", host ? host_text(host).text : "a packet",
                      denial->path ? denial->path : "", denial->reason,
                      remedy ? "; to allow it, add " : "", remedy ? remedy : "");
}

// Denied hosts get half of the room, so that they cannot crowd out those that were reached.
Tally *tally_of(const Host *host, bool is_allowed)
{
    EACH (known, &tallies)
        if ((*known)->host.port == host->port && strcmp((*known)->host.name, host->name) == 0)
            return *known;
    if (tallies.count >= (is_allowed ? GATE_MOST_HOSTS : GATE_MOST_HOSTS / 2))
        return &other_hosts;
    Tally *tally = *APPEND(&tallies) = allocate(sizeof *tally);
    tally->host = *host;
    return tally;
}

Tally *tally_of_visitors(void)
{
    return &visitors;
}

static void write_tally(const Tally *tally)
{
    if (!tally->connections && !tally->denials)
        return;
    write_event("host",
                (const Detail[]){HOST(&tally->host),
                                 SWITCH("inspected", tally->connections &&
                                                         tally->inspected == tally->connections),
                                 NUMBER("connections", tally->connections),
                                 NUMBER("inspected_connections", tally->inspected),
                                 NUMBER("reached_connections", tally->reached),
                                 NUMBER("requests", tally->requests),
                                 NUMBER("simulated_requests", tally->simulated),
                                 TEXT("failure", tally->failure),
                                 NUMBER("denials", tally->denials),
                                 NUMBER("sent", tally->sent),
                                 NUMBER("received", tally->received),
                                 {0}});
}

void report_summary(void)
{
    EACH (tally, &tallies)
        write_tally(*tally);
    write_tally(&other_hosts);
    FieldTag if_replayed = gate.network->replay ? TAG_NUMBER : 0;
    FieldTag if_recorded = gate.network->record_net ? TAG_NUMBER : 0;
    write_event("network",
                (const Detail[]){
                    NUMBER("connections", counts[EVENT_CONNECTION]),
                    NUMBER("inbound_connections", visitors.connections),
                    NUMBER("requests", counts[EVENT_REQUEST]),
                    NUMBER("denials", counts[EVENT_DENIAL]),
                    NUMBER("leaks", counts[EVENT_LEAK]),
                    NUMBER("faults", counts[EVENT_FAULT]),
                    NUMBER("events_folded", folded),
                    NUMBER("packets_unseen", refusals_unseen()),
                    {"exchanges_recorded", if_recorded, .number = transcripts_kept()},
                    {"recording_truncated", if_recorded ? TAG_SWITCH : 0,
                     .number = transcripts_truncated()},
                    {"replay_differences", if_replayed, .number = counts[EVENT_REPLAY_DIFFERENCE]},
                    {"replay_unused", if_replayed, .number = replay_unused()},
                    {0}});
    report_flush();
}
