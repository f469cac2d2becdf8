// The start and end events of a run's record.
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "supervisor/sandbox.h"

static json_t *seconds(int64_t duration)
{
    int64_t microseconds = duration / 1000;
    return json_real((double)microseconds / 1e6);
}

static json_t *names_only(const Strings *variables)
{
    json_t *array = json_array();
    EACH (variable, variables) {
        AUTO_FREE char *name = format("%.*s", (int)strcspn(*variable, "="), *variable);
        json_array_append_new(array, json_text(name));
    }
    return array;
}

static json_t *shares(const Record *record, const Strings *values)
{
    AUTO_STRINGS Strings spelled = {0};
    EACH (value, values) {
        SharedPath share = policy_share(*value);
        bool moved = strcmp(share.source, share.destination) != 0;
        strings_take(&spelled, format("%s%s%s", share.source, moved ? ":" : "",
                                      moved ? share.destination : ""));
        shared_path_free(&share);
    }
    return record_texts(record, &spelled);
}

static json_t *settings(const Record *record, const Field *table, const void *source);

static json_t *groups(const Record *record, const Field *field, const Groups *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(
            array, settings(record, field->group->fields, field_group_at(field, list, i)));
    return array;
}

static json_t *field_value(const Record *record, const Field *field, const void *slot)
{
    switch (field->kind) {
    case FIELD_GROUPS:
        return groups(record, field, slot);
    case FIELD_SWITCH:
        return json_boolean(*(const bool *)slot);
    case FIELD_TEXT:
        return *(char *const *)slot ? record_text(record, *(char *const *)slot) : json_null();
    case FIELD_LIST:
        return record_texts(record, slot);
    case FIELD_CHOICE: {
        AUTO_FREE char *name = choice_name(field->placeholder, *(const int *)slot);
        return json_string(name);
    }
    default:
        break;
    }
    int64_t number = *(const int64_t *)slot;
    if (!number)
        return json_null();
    return field->kind == FIELD_DURATION      ? seconds(number)
           : field->kind == FIELD_THOUSANDTHS ? json_real((double)number / 1000)
                                              : json_integer(number);
}

static json_t *settings(const Record *record, const Field *table, const void *source)
{
    json_t *object = json_object();
    for (; table->name; table++)
        json_object_set_new(object, table->name,
                            field_value(record, table, (const char *)source + table->offset));
    return object;
}

static json_t *platform(const Sandbox *sandbox)
{
    struct utsname host;
    uname(&host);
    return json_pack("{ss so so si sb}", "cloche", CLOCHE_VERSION, "kernel",
                     json_text(host.release), "machine", json_text(host.machine), "landlock_abi",
                     sandbox->landlock_abi, "started_by_root", geteuid() == 0);
}

bool record_start(Sandbox *sandbox, Error *error)
{
    Record *record = &sandbox->record;
    json_t *policy = settings(record, policy_fields, sandbox->policy);
    json_object_set_new(policy, "env", names_only(&sandbox->policy->env));
    json_object_set_new(policy, "ro", shares(record, &sandbox->policy->ro));
    json_object_set_new(policy, "rw", shares(record, &sandbox->policy->rw));
    return record_event(record, "start",
                        json_pack("{si ss ss so so so so}", "format", RECORD_FORMAT, "id",
                                  sandbox->id.text, "kind", "run", "command",
                                  record_texts(record, sandbox->command), "policy", policy,
                                  "environment", names_only(&sandbox->orders.environment),
                                  "platform", platform(sandbox)),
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
        "{so so? so? sI sI sI sI}", "wall_seconds", seconds(monotonic_now() - sandbox->began),
        "user_seconds", counted ? seconds(sandbox->exited.user_time) : NULL, "system_seconds",
        counted ? seconds(sandbox->exited.system_time) : NULL, "memory_peak_bytes",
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
    return record_event(&sandbox->record, "end",
                        json_pack("{so so so so?}", "outcome", outcome(sandbox), "usage",
                                  usage(sandbox), "output", output, "changes", changes),
                        error);
}
