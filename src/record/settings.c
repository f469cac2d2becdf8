#include "record/settings.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

json_t *json_seconds(int64_t duration)
{
    int64_t microseconds = duration / 1000;
    return json_real((double)microseconds / 1e6);
}

json_t *names_only(const Strings *variables)
{
    json_t *array = json_array();
    EACH (variable, variables) {
        AUTO_FREE char *name = format("%.*s", (int)strcspn(*variable, "="), *variable);
        json_array_append_new(array, json_text(name));
    }
    return array;
}

static json_t *groups(const Record *record, const Field *field, const Groups *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(
            array, record_settings(record, field->group->fields, field_group_at(field, list, i)));
    return array;
}

static json_t *field_value(const Record *record, const Field *field, const void *slot)
{
    switch (field->kind) {
    case FIELD_GROUPS:
        return groups(record, field, slot);
    case FIELD_GROUP:
        return ((const Groups *)slot)->count
                   ? record_settings(record, field->group->fields, ((const Groups *)slot)->items)
                   : json_null();
    case FIELD_REAL:
        return ((const Real *)slot)->is_set ? json_real(((const Real *)slot)->value) : json_null();
    case FIELD_SWITCH:
        return json_boolean(*(const bool *)slot);
    case FIELD_TEXT:
    case FIELD_JSON:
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
    return field->kind == FIELD_DURATION      ? json_seconds(number)
           : field->kind == FIELD_THOUSANDTHS ? json_real((double)number / 1000)
                                              : json_integer(number);
}

json_t *record_settings(const Record *record, const Field *table, const void *source)
{
    json_t *object = json_object();
    for (; table->name; table++)
        json_object_set_new(object, table->name,
                            field_value(record, table, (const char *)source + table->offset));
    return object;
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

json_t *record_policy(const Record *record, const Policy *policy)
{
    const Strings *canaries = &policy->network.canary;
    Strings named = {canaries->items, canaries->count - policy->oversight.decoy.count};
    json_t *settings = record_settings(record, policy_fields, policy);
    json_object_set_new(settings, "env", names_only(&policy->env));
    json_object_set_new(settings, "ro", shares(record, &policy->ro));
    json_object_set_new(settings, "rw", shares(record, &policy->rw));
    json_object_set_new(settings, "canary", record_texts(record, &named));
    return settings;
}

json_t *describe_platform(int landlock_abi)
{
    struct utsname host;
    uname(&host);
    return json_pack("{ss so so si sb}", "cloche", CLOCHE_VERSION, "kernel",
                     json_text(host.release), "machine", json_text(host.machine), "landlock_abi",
                     landlock_abi, "started_by_root", geteuid() == 0);
}
