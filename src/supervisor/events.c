// The start and end events of a run's record.
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "ledger/ledger.h"
#include "record/settings.h"
#include "supervisor/sandbox.h"

bool record_start(Sandbox *sandbox, Error *error)
{
    Record *record = &sandbox->record;
    json_t *policy = record_policy(record, sandbox->policy);
    return ledger_begin_record(
        sandbox->state, record,
        json_pack("{si ss ss so so so so sO* so* so* so*}", "format", RECORD_FORMAT, "id",
                  sandbox->id.text, "kind", "run", "command",
                  record_texts(record, sandbox->command), "policy", policy, "environment",
                  names_only(&sandbox->orders.environment), "platform",
                  describe_platform(sandbox->landlock_abi), "trial",
                  sandbox->admission ? sandbox->admission->stamp : NULL, "image",
                  sandbox->policy->image ? image_describe(&sandbox->image.stored) : NULL, "machine",
                  sandbox->has_machine ? machine_describe(sandbox) : NULL, "gpu",
                  sandbox->policy->gpu ? gpu_describe(&sandbox->gpu) : NULL),
        error);
}

static json_t *outcome(const Sandbox *sandbox)
{
    static const char *const limit_names[] = {"memory", "disk", "pids"};
    const Outcome *ending = &sandbox->outcome;
    json_t *reached = json_array();
    for (size_t i = 0; i < COUNT(limit_names); i++)
        if (sandbox->meter.reached >> i & 1)
            json_array_append_new(reached, json_string(limit_names[i]));
    return json_pack("{si ss so* so* so}", "exit_code", ending->exit_code, "reason", ending->reason,
                     "signal", ending->signal ? json_integer(ending->signal) : NULL, "message",
                     *ending->message ? record_text(&sandbox->record, ending->message) : NULL,
                     "limits_reached", reached);
}

static json_t *usage(const Sandbox *sandbox)
{
    bool counted = sandbox->exited.kind == MESSAGE_EXITED;
    return json_pack(
        "{so so? so? sI sI sI sI}", "wall_seconds", json_seconds(monotonic_now() - sandbox->began),
        "user_seconds", counted ? json_seconds(sandbox->exited.user_time) : NULL, "system_seconds",
        counted ? json_seconds(sandbox->exited.system_time) : NULL, "memory_peak_bytes",
        (json_int_t)sandbox->meter.memory_peak, "disk_peak_bytes",
        (json_int_t)sandbox->meter.disk_peak, "read_bytes", (json_int_t)sandbox->sampler.total.read,
        "written_bytes", (json_int_t)sandbox->sampler.total.written);
}

static json_t *stream(const Attachment *attachment)
{
    return json_pack("{sI sI sb ss?}", "bytes", (json_int_t)attachment->offered, "recorded_bytes",
                     (json_int_t)attachment->stored, "truncated", attachment->truncated,
                     "attachment", attachment->stored ? attachment->name : NULL);
}

bool record_end(Sandbox *sandbox, json_t *changes, Error *error)
{
    const Relay *relay = &sandbox->relay;
    json_t *output =
        json_pack("{so so sb}", "stdout", stream(&relay->recorded[STDOUT_FILENO]), "stderr",
                  stream(&relay->recorded[STDERR_FILENO]), "merged", relay->merged);
    bool is_written = record_event(&sandbox->record, "end",
                                   json_pack("{so so so so? sO*}", "outcome", outcome(sandbox),
                                             "usage", usage(sandbox), "output", output, "changes",
                                             changes, "saved_image", sandbox->image.saved),
                                   error);
    record_finish(&sandbox->record);
    return is_written && ledger_seal_record(sandbox->state, &sandbox->record,
                                            sandbox->outcome.exit_code ? "fail" : "pass", error);
}
