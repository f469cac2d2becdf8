// Any JSON API: a body with placeholders, and a path to the answer.
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "chat/dialect.h"
#include "record/json.h"

#define LONGEST_STRING (256 * MIB)
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

typedef enum {
    SLOT_PROMPT,
    SLOT_SYSTEM,
    SLOT_MODEL,
    SLOT_MESSAGES,
    SLOT_UNKNOWN,
} Slot;

typedef struct {
    const char *start, *end; // NULL for none
    Slot slot;
} Placeholder;

typedef struct {
    const char *texts[SLOT_UNKNOWN];
    json_t *messages;
    bool is_used[SLOT_UNKNOWN];
    char misfit[64]; // a placeholder that is unknown or out of place
} Filling;

static Slot slot_named(const char *name, size_t length)
{
    static const char *const names[] = {"prompt", "system", "model", "messages"};
    Slot slot = SLOT_PROMPT;
    while (slot < SLOT_UNKNOWN &&
           (strlen(names[slot]) != length || memcmp(names[slot], name, length) != 0))
        slot++;
    return slot;
}

static Placeholder next_placeholder(const char *text)
{
    for (; (text = strstr(text, "{{")); text++) {
        const char *name = text + 2 + strspn(text + 2, " \t");
        size_t length = strspn(name, NAME_LETTERS);
        const char *closing = name + length + strspn(name + length, " \t");
        if (length && starts_with(closing, "}}"))
            return (Placeholder){text, closing + 2, slot_named(name, length)};
    }
    return (Placeholder){0};
}

static json_t *fill_string(const char *text, Filling *filling)
{
    Placeholder found = next_placeholder(text);
    if (found.start == text && found.slot == SLOT_MESSAGES && !*found.end) {
        filling->is_used[SLOT_MESSAGES] = true;
        return json_incref(filling->messages);
    }
    AUTO_BUFFER Buffer out = buffer_with_maximum(LONGEST_STRING);
    for (; found.start; text = found.end, found = next_placeholder(text)) {
        buffer_add(&out, text, (size_t)(found.start - text));
        if (found.slot >= SLOT_MESSAGES) {
            snprintf(filling->misfit, sizeof filling->misfit, "%.*s",
                     (int)(found.end - found.start), found.start);
            continue;
        }
        filling->is_used[found.slot] = true;
        buffer_add_text(&out, filling->texts[found.slot] ? filling->texts[found.slot] : "");
    }
    buffer_add_text(&out, text);
    return json_text(buffer_text(&out));
}

static json_t *fill(json_t *value, Filling *filling)
{
    if (json_is_string(value))
        return fill_string(json_string_value(value), filling);
    json_t *copy = json_copy(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, fill(json_array_get(value, i), filling));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        json_object_set_new(copy, key, fill(member, filling));
    return copy;
}

static Filling survey(json_t *body)
{
    Filling filling = {.messages = json_null()};
    json_decref(fill(body, &filling));
    return filling;
}

bool template_check(const Api *endpoint, Error *error)
{
    AUTO_JSON json_t *body = endpoint->body ? parse_setting(endpoint->body) : NULL;
    if (!body)
        return fail(error, "`body` must be the request's JSON, as in {\"input\": \"{{prompt}}\"}");
    Filling filling = survey(body);
    if (*filling.misfit)
        return fail(error,
                    "`body` cannot hold %s there; the placeholders are {{prompt}}, {{system}}, "
                    "{{model}} and, as a whole string, {{messages}}",
                    filling.misfit);
    if (!filling.is_used[SLOT_PROMPT] && !filling.is_used[SLOT_MESSAGES])
        return fail(error, "`body` sends nothing of a case; put \"{{prompt}}\" or "
                           "\"{{messages}}\" in it, with the quotes");
    if (filling.is_used[SLOT_MODEL] && !endpoint->model)
        return fail(error, "`body` holds {{model}}; set `model`");
    if (endpoint->options && !json_is_object(body))
        return fail(error, "`options` cannot be merged into a list; put them in `body`");
    return true;
}

static const char *last_user_text(const Chat *chat)
{
    const char *text = "";
    EACH (message, &chat->messages)
        if (message->role == ROLE_USER)
            text = message->text;
    return text;
}

static json_t *write_request(const Asking *asking)
{
    AUTO_JSON json_t *body = parse_setting(asking->endpoint->body);
    Filling filling = survey(body);
    Chat chat = *asking->chat;
    filling.texts[SLOT_MODEL] = asking->endpoint->model;
    filling.texts[SLOT_SYSTEM] = chat.system;
    if (filling.is_used[SLOT_SYSTEM])
        chat.system = NULL;
    bool has_messages = filling.is_used[SLOT_MESSAGES];
    AUTO_FREE char *prompt = has_messages ? copy_text(last_user_text(&chat)) : chat_as_text(&chat);
    AUTO_JSON json_t *messages = has_messages ? openai_messages(&chat) : NULL;
    filling.texts[SLOT_PROMPT] = prompt;
    filling.messages = messages;
    return fill(body, &filling);
}

static const json_t *step_into(const json_t *value, const char *step, size_t length)
{
    if (json_is_array(value) && strspn(step, "0123456789") == length)
        return json_array_get(value, strtoul(step, NULL, 10));
    AUTO_FREE char *key = format("%.*s", (int)length, step);
    return json_object_get(value, key);
}

const json_t *template_follow(const json_t *value, const char *path, const json_t **deepest)
{
    if (path[0] == '$' && strchr(".[", path[1]))
        path++;
    *deepest = value;
    while (value && !json_is_null(value) && *(path += strspn(path, ".[]"))) {
        size_t length = strcspn(path, ".[]");
        *deepest = value;
        value = step_into(value, path, length);
        path += length;
    }
    return value;
}

static void read_event(const json_t *event, ReplyDraft *draft)
{
    const json_t *deepest;
    const json_t *answer = template_follow(event, draft->path, &deepest);
    add_value_as_text(&draft->text, answer);
    draft->is_recognised |= answer != NULL;
    draft->is_finished = true;
}

const Dialect template_dialect = {
    .name = "http",
    .key_prefix = "Authorization: Bearer ",
    .write = write_request,
    .read = read_event,
};
