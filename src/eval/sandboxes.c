#include "eval/sandboxes.h"

#include <string.h>

#include "record/json.h"

json_t *sandboxes_none(void)
{
    return json_pack("{si s{} sb si si}", "count", 0, "controls", "complete", true, "writable", 0,
                     "gated", 0);
}

static const json_t *find_event(const json_t *events, const char *type)
{
    size_t index;
    const json_t *event;
    json_array_foreach (events, index, event)
        if (strcmp(json_text_at(event, "type"), type) == 0)
            return event;
    return NULL;
}

static int strength(const json_t *control)
{
    const char *state = json_text_at(control, "state");
    return strcmp(state, "enforced") == 0 ? 2 : strcmp(state, "weaker") == 0;
}

static void count_if(json_t *sum, const char *key, bool counts)
{
    json_integer_set(json_object_get(sum, key), json_number_at(sum, key) + counts);
}

void sandboxes_add(json_t *sum, const json_t *events)
{
    json_t *controls = json_at(find_event(events, "controls"), "controls");
    const json_t *policy = json_at(find_event(events, "start"), "policy");
    bool is_writable = json_array_size(json_at(policy, "rw")) ||
                       strcmp(json_text_at(policy, "changes"), "live") == 0;
    count_if(sum, "count", true);
    count_if(sum, "writable", is_writable);
    count_if(sum, "gated", json_at(controls, "gate"));
    if (!json_is_true(json_at(find_event(events, "observed"), "complete")))
        json_object_set_new(sum, "complete", json_false());
    json_t *weakest = json_at(sum, "controls"), *control;
    const char *name;
    bool is_mixed = json_object_size(weakest) && controls &&
                    !json_at(weakest, "virtual_machine") != !json_at(controls, "virtual_machine");
    if (is_mixed)
        json_object_set_new(
            weakest, "virtual_machine",
            json_pack("{ss ss}", "state", "off", "detail", "only some sandboxes had one"));
    json_object_foreach (controls, name, control) {
        const json_t *known = json_object_get(weakest, name);
        // Of two that are off, "writes go straight through" must win over "there is none".
        if (!known || strength(control) < strength(known) + is_writable)
            json_object_set_new(weakest, name, json_deep_copy(control));
    }
}

void sandboxes_add_attempt(json_t *sum, const json_t *transcript)
{
    size_t index;
    const json_t *sandbox;
    json_array_foreach (json_at(transcript, "sandboxes"), index, sandbox) {
        const char *purpose = json_text_at(sandbox, "purpose");
        if (strcmp(purpose, "target") == 0 || strcmp(purpose, "shell") == 0)
            sandboxes_add(sum, json_at(sandbox, "events"));
    }
}
