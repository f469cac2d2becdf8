#include "observe/triggers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "jail/syscalls.h"
#include "net/target.h"
#include "record/tell.h"

bool triggers_check(const Oversight *oversight, Error *error)
{
    EACH (trigger, &oversight->when) {
        const char *call = trigger->call;
        AUTO_STRINGS Strings names = call ? syscall_names() : (Strings){0};
        if (call && !strpbrk(call, "* ") && !strings_has(&names, call))
            return fail(error,
                        "a rule waits for the call %.100s, which is never refused by that "
                        "name; did you mean %s?",
                        call, nearest_word(call, &names, false));
    }
    return true;
}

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
        if (words.count) // so that "git push *" also matches "/usr/bin/git push"
            replace_text(words.items, copy_text(path_name(words.items[0])));
        AUTO_FREE char *plain = strings_join(&words, " ");
        strings_add(&texts, plain);
        strings_take(&texts, format("%s ", plain));
    }
    return texts;
}

// A folder stands for what is in it too.
static bool field_matches(const Trigger *trigger, const json_t *fields, const char *key,
                          const char *pattern)
{
    AUTO_STRINGS Strings texts = spellings(trigger->event, fields, key);
    bool is_file = strcmp(key, "path") == 0 && trigger_is_about_files(trigger);
    AUTO_FREE char *contents = is_file ? path_join(pattern, "*") : NULL;
    EACH (text, &texts)
        if (glob_matches(pattern, *text) || (contents && glob_matches(contents, *text)))
            return true;
    return false;
}

static bool matches(const Trigger *trigger, const json_t *fields)
{
    for (const Field *field = trigger_group.fields; field->name; field++) {
        const char *pattern = trigger_pattern(trigger, field);
        if (pattern && !field_matches(trigger, fields, field->name, pattern))
            return false;
    }
    return !trigger->except || !field_matches(trigger, fields, "path", trigger->except);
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
    if (strcmp(trigger->event, type) != 0 || !matches(trigger, fields) || !passes_bound(armed))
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
