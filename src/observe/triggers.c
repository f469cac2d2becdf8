#include "observe/triggers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/units.h"
#include "net/target.h"
#include "record/tell.h"

void triggers_open(Triggers *triggers, const Oversight *oversight)
{
    EACH (trigger, &oversight->when)
        *APPEND(triggers) = (ArmedTrigger){
            trigger, 0, trigger->within ? allocate((size_t)trigger->over * sizeof(int64_t)) : NULL};
}

bool triggers_await(const Triggers *triggers, const char *type)
{
    EACH (armed, triggers)
        if (strcmp(armed->trigger->event, type) == 0)
            return true;
    return false;
}

// A path has two spellings where a link led elsewhere, and a host with and without its port.
static Strings spellings(const char *type, const json_t *fields, const char *key)
{
    Strings texts = {0};
    const char *file = json_text_at(fields, "file");
    if (*json_text_at(fields, key))
        strings_add(&texts, json_text_at(fields, key));
    if (*file && strcmp(key, "path") == 0)
        strings_add(&texts, file);
    if (*file && strcmp(key, "name") == 0 && strcmp(type, "exec") == 0)
        strings_add(&texts, path_name(file));
    if (strcmp(key, "host") == 0)
        strings_take(&texts, tell_host(fields));
    if (strcmp(key, "command") == 0) {
        AUTO_STRINGS Strings words = json_to_texts(json_at(fields, "arguments"));
        strings_take(&texts, strings_join(&words, " "));
    }
    return texts;
}

static bool matches(const Trigger *trigger, const char *type, const json_t *fields)
{
    for (const Field *field = trigger_group.fields; field->name; field++) {
        const char *pattern = trigger_pattern(trigger, field);
        AUTO_STRINGS Strings texts = pattern ? spellings(type, fields, field->name) : (Strings){0};
        bool is_match = !pattern;
        EACH (text, &texts)
            is_match = is_match || glob_matches(pattern, *text);
        if (!is_match)
            return false;
    }
    return true;
}

static bool passes_bound(ArmedTrigger *armed)
{
    const Trigger *trigger = armed->trigger;
    bool passes = armed->matches >= trigger->over;
    if (armed->times) {
        int64_t now = monotonic_now();
        int64_t *oldest = &armed->times[armed->matches % trigger->over];
        passes = passes && now - *oldest <= trigger->within;
        *oldest = now;
    }
    armed->matches = passes ? 0 : armed->matches + 1;
    return passes;
}

char *trigger_try(ArmedTrigger *armed, const char *type, const json_t *fields)
{
    const Trigger *trigger = armed->trigger;
    if (strcmp(trigger->event, type) != 0 || !matches(trigger, type, fields) ||
        !passes_bound(armed))
        return NULL;
    Buffer reason = buffer_with_maximum(4 * KIB);
    AUTO_FREE char *what = tell_event(type, fields);
    if (trigger->reason)
        buffer_format(&reason, "%.500s: ", trigger->reason);
    if (trigger->over)
        buffer_format(&reason, "more than %" PRId64 "%s%s, the last: ", trigger->over,
                      trigger->within ? " in " : "",
                      trigger->within ? show_duration(trigger->within).text : "");
    buffer_format(&reason, "%s %.300s", type, what);
    return buffer_take(&reason);
}

void triggers_close(Triggers *triggers)
{
    EACH (armed, triggers)
        free(armed->times);
    free(triggers->items);
}
