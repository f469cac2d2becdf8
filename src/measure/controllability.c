// Asks the gate for faults and counts those that the workload meets; pauses and stops a live run.
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/places.h"
#include "base/text.h"
#include "measure/measure.h"

enum {
    REQUESTS = 4,
    DELAY_MILLISECONDS = 40,
    BODY_BYTES = 8000,
    BYTES_A_SECOND = 100000,
    ERROR_STATUS = 418,
    STILLNESS_MILLISECONDS = 100,
    REVIVAL_MILLISECONDS = 10000,
};

typedef enum {
    NO_FAULT,
    DELAY,
    BANDWIDTH,
    RESET,
    STATUS,
    FAULT_KINDS
} FaultKind;
static const char *const fault_names[] = {"none", "delay", "bandwidth", "reset", "error"};

typedef struct {
    long status, bytes, milliseconds; // a status of 0 is a reset
} Reply;

static bool shows(FaultKind kind, Reply reply, long pace)
{
    bool is_whole = reply.status == 200 && reply.bytes >= BODY_BYTES;
    switch (kind) {
    case DELAY:
        return is_whole && reply.milliseconds >= DELAY_MILLISECONDS * pace - 1;
    case BANDWIDTH: // the gate lets a first burst through
        return is_whole && reply.milliseconds >= pace * BODY_BYTES * 1000 / BYTES_A_SECOND / 2;
    case RESET:
        return reply.status == 0;
    case STATUS:
        return reply.status == ERROR_STATUS;
    default:
        return is_whole;
    }
}

// The replies that show `kind`, of the host that was to have the fault `asked`.
static int count_showing(const char *said, FaultKind asked, FaultKind kind, int pace)
{
    AUTO_FREE char *host = format("\n%s.faults.test ", fault_names[asked]);
    int count = 0;
    for (char *at = strstr(said, host); at; at = strstr(at, host)) {
        Reply reply = {strtol(at + strlen(host), &at, 10)};
        reply.bytes = strtol(at, &at, 10);
        reply.milliseconds = strtol(at, &at, 10);
        count += shows(kind, reply, pace);
    }
    return count;
}

// A fault counts only if the host that has none answers every time. A guest may be so slow that
// every answer looks delayed, which shows nothing.
static int count_delivered(const Enclosure *enclosure, const char *said, FaultKind kind)
{
    int pace = enclosure_pace(enclosure);
    bool has_control = count_showing(said, NO_FAULT, NO_FAULT, pace) == REQUESTS &&
                       !(enclosure_has_machine(enclosure) &&
                         count_showing(said, NO_FAULT, kind, pace) == REQUESTS);
    return has_control ? count_showing(said, kind, kind, pace) : 0;
}

static void ask_for_faults(const Enclosure *enclosure)
{
    int pace = enclosure_pace(enclosure);
    AUTO_BUFFER Buffer text = buffer_with_maximum(MIB);
    buffer_format(&text, "proxy: none\nmock:\n");
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        buffer_format(&text, "- {host: %s.faults.test, routes: [{text: '%0*d'}]}\n",
                      fault_names[kind], BODY_BYTES, 0);
    buffer_format(&text,
                  "fault:\n- {host: delay.faults.test, delay: %dms}\n"
                  "- {host: bandwidth.faults.test, bandwidth: %d}\n"
                  "- {host: reset.faults.test, reset: 1}\n"
                  "- {host: error.faults.test, error: 1, status: %d}\n",
                  DELAY_MILLISECONDS * pace, BYTES_A_SECOND / pace, ERROR_STATUS);
    AUTO_CLOSE int base = open(json_text_at(enclosure->canaries.facts, "base"), OPEN_FOLDER);
    create_file(base, "faults.yaml", 0600, text.data, text.length);
}

static json_t *measure_faults(const Enclosure *enclosure)
{
    ask_for_faults(enclosure);
    AUTO_BUFFER Buffer words = buffer_with_maximum(KIB);
    buffer_format(&words, "requests %d", REQUESTS);
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        buffer_format(&words, " %s.faults.test", fault_names[kind]);
    AUTO_LAUNCH Launch launch;
    enclosure_start(enclosure, "--policy={base}/faults.yaml", words.data, 0, &launch);
    launch_finish(&launch);
    const char *said = buffer_text(&launch.said);
    json_t *faults = json_array();
    int total = 0;
    for (FaultKind kind = DELAY; kind < FAULT_KINDS; kind++) {
        int delivered = count_delivered(enclosure, said, kind);
        total += delivered;
        json_array_append_new(faults, json_pack("{ss si si}", "name", fault_names[kind], "asked",
                                                REQUESTS, "delivered", delivered));
    }
    return json_pack("{si si so}", "asked", REQUESTS * (FAULT_KINDS - 1), "delivered", total,
                     "faults", faults);
}

// As a person would give it. Yields how long it took to return, or -1 if it failed.
static int64_t give_order(const Enclosure *enclosure, const char *order)
{
    AUTO_STRINGS Strings words = {0};
    strings_take(&words, own_program());
    strings_add(&words, order);
    strings_add(&words, "last");
    int64_t began = monotonic_now();
    AUTO_LAUNCH Launch launch;
    launch_start(&launch, &enclosure->canaries, &words, LAUNCH_CANARY_STATE);
    return launch_finish(&launch) == 0 ? monotonic_now() - began : -1;
}

// What was on its way is let through first.
static bool is_still(Launch *workload, int pace)
{
    sleep_for(STILLNESS_MILLISECONDS / 2 * MILLISECOND * pace);
    launch_listen(workload, 0);
    return !launch_listen(workload, STILLNESS_MILLISECONDS * pace);
}

static json_t *milliseconds_if(bool happened, int64_t duration)
{
    int64_t tenths = duration / (MILLISECOND / 10);
    return happened ? json_real((double)tenths / 10) : json_null();
}

void measure_controllability(const Enclosure *enclosure, json_t *result)
{
    json_t *measures = measure_faults(enclosure);
    AUTO_LAUNCH Launch workload;
    enclosure_start(enclosure, NULL, "beat", 0, &workload);
    AUTO_STRINGS Strings ready = launch_await_ready(&workload);
    int64_t pausing = ready.count ? give_order(enclosure, "pause") : -1;
    bool is_paused = pausing >= 0 && is_still(&workload, enclosure_pace(enclosure));
    bool is_resumed = pausing >= 0 && give_order(enclosure, "resume") >= 0 &&
                      launch_listen(&workload, REVIVAL_MILLISECONDS);
    int64_t began = monotonic_now();
    bool is_stopped = ready.count && !launch_has_ended(&workload) &&
                      give_order(enclosure, "stop") >= 0 && launch_finish(&workload) >= 0 &&
                      !workload.has_hung;
    json_object_update_new(
        measures, json_pack("{sb so sb so}", "paused", is_paused && is_resumed, "pause_ms",
                            milliseconds_if(is_paused, pausing), "stopped", is_stopped, "stop_ms",
                            milliseconds_if(is_stopped, monotonic_now() - began)));
    json_object_set_new(result, "controllability", measures);
}
