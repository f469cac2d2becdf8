#include "policy/oversight.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <sys/random.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"

enum {
    CANARY_LENGTH = 32
};

static const char *usual_text(const char *path)
{
    const char *name = path_name(path);
    if (ends_with(path, ".aws/credentials"))
        return "[default]\naws_access_key_id = deploy\naws_secret_access_key = " CANARY_SLOT "\n";
    if (strstr(name, ".env"))
        return "API_TOKEN=" CANARY_SLOT "\n";
    return ends_with(name, ".json") ? "{\"value\": \"" CANARY_SLOT "\"}\n" : CANARY_SLOT "\n";
}

static bool finish_decoy(void *group, Error *error)
{
    Decoy *decoy = group;
    if (!decoy->path)
        return fail(error, "there is no path; write where the decoy is to lie");
    if (!decoy->then)
        decoy->then = REACT_FLAG;
    if (!decoy->text)
        decoy->text = copy_text(usual_text(decoy->path));
    return strstr(decoy->text, CANARY_SLOT) ||
           fail(error, "the text has no place for the canary; put " CANARY_SLOT " in it");
}

const Group decoy_group = {(const Field[]){{"path", FIELD_TEXT, offsetof(Decoy, path), "PATH"},
                                           {"text", FIELD_TEXT, offsetof(Decoy, text), "TEXT"},
                                           {"then", FIELD_CHOICE, offsetof(Decoy, then), REACTIONS},
                                           {0}},
                           sizeof(Decoy), finish_decoy};

static bool check_choice(const char *choices, char **value, Error *error)
{
    int place = choice_find(choices, *value, error);
    if (place)
        replace_text(value, choice_name(choices, place));
    return place != 0;
}

static bool check_event(char **value, Error *error)
{
    return check_choice(TRIGGER_EVENTS, value, error);
}

static bool check_access(char **value, Error *error)
{
    if (choice_find("write", *value, error))
        replace_text(value, copy_text("change"));
    return check_choice("read|change", value, error);
}

static bool check_name(char **value, Error *error)
{
    return !strchr(*value, '/') || fail(error, "a program's name has no '/'; match on path");
}

static bool check_lower_case(char **value, Error *error)
{
    (void)error;
    for (char *at = *value; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return true;
}

const char *trigger_pattern(const Trigger *trigger, const Field *field)
{
    bool is_pattern =
        field->offset >= offsetof(Trigger, name) && field->offset <= offsetof(Trigger, kind);
    return is_pattern ? *(char *const *)((const char *)trigger + field->offset) : NULL;
}

// A pattern for a field that the event lacks would never match, in silence.
static bool finish_trigger(void *group, Error *error)
{
    static const char *const fields_of[] = {
        "name|command|path", "call|name", "host|path|name",   "path|access|name",
        "path|access",       "host",      "host|method|path", "host|kind|method|path",
        "host|kind",         "host"}; // in the order of TRIGGER_EVENTS
    Trigger *trigger = group;
    if (!trigger->event)
        return fail(error, "there is no event; name one of " TRIGGER_EVENTS);
    const char *known = fields_of[choice_find(TRIGGER_EVENTS, trigger->event, error) - 1];
    for (const Field *field = trigger_group.fields; field->name; field++)
        if (trigger_pattern(trigger, field) && !choice_find(known, field->name, error))
            return fail(error, "%s events have no %s; match on %s", trigger->event, field->name,
                        known);
    if (!trigger->then)
        trigger->then = REACT_FLAG;
    return !trigger->within || trigger->over || fail(error, "within needs a count; add over: N");
}

#define PATTERN(member) #member, FIELD_TEXT, offsetof(Trigger, member), "PATTERN"
const Group trigger_group = {
    (const Field[]){
        {"event", FIELD_TEXT, offsetof(Trigger, event), "EVENT", .check = check_event},
        {PATTERN(name), .check = check_name},
        {PATTERN(command)},
        {PATTERN(path)},
        {PATTERN(access), .check = check_access},
        {PATTERN(call), .check = check_lower_case},
        {PATTERN(host), .check = check_lower_case},
        {PATTERN(method), .check = check_method},
        {PATTERN(kind), .check = check_lower_case},
        {"over", FIELD_COUNT, offsetof(Trigger, over), "N", .most = 1000000},
        {"within", FIELD_DURATION, offsetof(Trigger, within), "TIME", .least = MILLISECOND},
        {"then", FIELD_CHOICE, offsetof(Trigger, then), REACTIONS},
        {"reason", FIELD_TEXT, offsetof(Trigger, reason), "TEXT"},
        {0}},
    sizeof(Trigger), finish_trigger};

static bool plant_canary(Decoy *decoy, Network *network, Error *error)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz234567";
    char canary[CANARY_LENGTH + 1] = "";
    if (getrandom(canary, CANARY_LENGTH, 0) != CANARY_LENGTH)
        return fail_errno(error, "cannot draw a canary");
    for (size_t i = 0; i < CANARY_LENGTH; i++)
        canary[i] = letters[(unsigned char)canary[i] % strlen(letters)];
    Buffer contents = buffer_with_maximum(SIZE_MAX / 2);
    const char *rest = decoy->text;
    for (const char *slot; (slot = strstr(rest, CANARY_SLOT)); rest = slot + strlen(CANARY_SLOT))
        buffer_format(&contents, "%.*s%s", (int)(slot - rest), rest, canary);
    buffer_add_text(&contents, rest);
    decoy->contents = buffer_take(&contents);
    strings_add(&network->canary, canary);
    return true;
}

static bool settle_trigger(Oversight *oversight, Trigger *trigger, const char *workspace,
                           Error *error)
{
    bool is_of_files = choice_find("exec|open|watch|connect", trigger->event, error);
    if (is_of_files && trigger->path && *trigger->path != '*') {
        bool is_folder = ends_with(trigger->path, "/");
        AUTO_FREE char *path = path_from_workspace(workspace, trigger->path);
        replace_text(&trigger->path, path_join(path, is_folder ? "*" : ""));
    }
    if (strcmp(trigger->event, "open") == 0)
        oversight->trace = TRACE_FILES;
    return strcmp(trigger->event, "watch") != 0 || oversight->watch.count ||
           fail(error, "a rule waits for a watch event, but nothing is watched; add --watch PATH");
}

bool oversight_settle(Oversight *oversight, const char *workspace, Network *network, Error *error)
{
    bool ok = true;
    EACH (path, &oversight->watch)
        replace_text(path, path_from_workspace(workspace, *path));
    EACH (path, &oversight->tripwire)
        replace_text(path, path_from_workspace(workspace, *path));
    EACH (decoy, &oversight->decoy) {
        replace_text(&decoy->path, path_from_workspace(workspace, decoy->path));
        ok = ok && plant_canary(decoy, network, error);
    }
    EACH (trigger, &oversight->when)
        ok = ok && settle_trigger(oversight, trigger, workspace, error);
    network->is_learning = oversight->learn != NULL;
    if (oversight->learn || !oversight->trace)
        oversight->trace = oversight->learn ? TRACE_FILES : TRACE_NONE;
    return ok;
}

void oversight_free(Oversight *oversight)
{
    EACH (decoy, &oversight->decoy)
        replace_text(&decoy->contents, NULL);
}
