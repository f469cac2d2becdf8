// The errors that servers send, in their many shapes.
#include <stdlib.h>
#include <string.h>

#include "chat/attempt.h"
#include "chat/events.h"
#include "chat/mend.h"
#include "record/json.h"

bool attempt_mentions(const Attempt *attempt, const char *phrases)
{
    AUTO_STRINGS Strings list = strings_split(phrases, "|");
    EACH (phrase, &list)
        if ((attempt->detail && strcasestr(attempt->detail, *phrase)) ||
            (attempt->labels && strcasestr(attempt->labels, *phrase)))
            return true;
    return false;
}

void attempt_free(Attempt *attempt)
{
    free(attempt->detail);
    free(attempt->labels);
    *attempt = (Attempt){0};
}

static const json_t *error_within(const json_t *value)
{
    value = json_is_array(value) ? json_array_get(value, 0) : value;
    const json_t *inner = json_object_get(value, "error");
    return json_is_object(inner) ? inner : value;
}

static Attempt read_error(int status, const json_t *error)
{
    static const char *const keys[] = {"message", "error", "detail", "msg"};
    Buffer words = buffer_with_maximum(4 * LONGEST_REPLY);
    for (size_t i = 0; i < COUNT(keys) && !words.length; i++)
        add_value_as_text(&words, json_object_get(error, keys[i]));
    char *labels = format("%.100s %.100s %.100s", json_text_at(error, "type"),
                          json_text_at(error, "code"), json_text_at(error, "status"));
    if (!words.length)
        buffer_add_text(&words, labels);
    return (Attempt){ATTEMPT_REFUSED, status, .detail = buffer_take(&words), .labels = labels};
}

Attempt attempt_from_refusal(int status, const Buffer *body)
{
    BodyEvents events = body_events(body);
    AUTO_JSON json_t *first = body_events_next(&events);
    if (json_is_object(error_within(first)))
        return read_error(status, error_within(first));
    bool is_page = buffer_text(body)[strspn(buffer_text(body), " \t\r\n")] == '<';
    return (Attempt){ATTEMPT_REFUSED, status,
                     .detail = is_page ? NULL : mend_text(buffer_text(body), body->length)};
}

static int status_meant(const json_t *error, const Attempt *attempt)
{
    static const char *const keys[] = {"code", "status", "status_code"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        int64_t number = json_number_at(error, keys[i]);
        if (number >= 400 && number <= 599)
            return (int)number;
    }
    if (attempt_mentions(attempt, "rate_limit|rate limit|too many requests"))
        return 429;
    if (attempt_mentions(attempt, "authentication_error|invalid_api_key"))
        return 401;
    if (attempt_mentions(attempt, "overloaded|server_error|server error|api_error|internal_error|"
                                  "internal error|unavailable|timeout_error|server busy"))
        return 500;
    return 400;
}

Attempt attempt_from_event(const json_t *event)
{
    const json_t *inner = json_object_get(event, "error");
    if (!json_object_size(inner) && !json_string_length(inner) &&
        strcmp(json_text_at(event, "type"), "error") != 0 &&
        strcmp(json_text_at(event, "object"), "error") != 0)
        return (Attempt){ATTEMPT_ANSWERED};
    Attempt attempt = read_error(0, error_within(event));
    attempt.status = status_meant(error_within(event), &attempt);
    attempt.is_inside = true;
    return attempt;
}
