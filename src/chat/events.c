#include "chat/events.h"

#include <string.h>

#include "base/text.h"
#include "chat/mend.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool looks_like_sse(const char *text)
{
    static const char *const starts[] = {"data:", "event:", "id:", "retry:", ":"};
    for (size_t i = 0; i < COUNT(starts); i++)
        if (starts_with(text, starts[i]))
            return true;
    return false;
}

BodyEvents body_events(const Buffer *body)
{
    BodyEvents events = {buffer_text(body), buffer_text(body) + body->length};
    events.was_mended = starts_with(events.at, BYTE_ORDER_MARK);
    events.at += events.was_mended ? strlen(BYTE_ORDER_MARK) : 0;
    events.at += strspn(events.at, " \t\r\n");
    events.is_sse = looks_like_sse(events.at);
    if (!events.is_sse)
        events.whole =
            parse_mending(events.at, (size_t)(events.end - events.at), &events.was_mended);
    events.is_stream = !events.whole;
    return events;
}

// Passes over a line, and yields its length without the ending.
static size_t take_line(BodyEvents *events)
{
    const char *start = events->at;
    while (events->at < events->end && *events->at != '\n' && *events->at != '\r')
        events->at++;
    size_t length = (size_t)(events->at - start);
    if (events->at < events->end)
        events->at += starts_with(events->at, "\r\n") ? 2 : 1;
    return length;
}

// Some servers leave out the blank line between events.
static bool begins_event(const Buffer *data, const char *value)
{
    if (!data->length || data->data[data->length - 1] != '}')
        return false;
    return *value == '{' || starts_with(value, "[DONE]");
}

static void take_sse_data(BodyEvents *events, Buffer *data)
{
    while (events->at < events->end) {
        const char *line = events->at;
        size_t length = take_line(events);
        if (!length)
            return;
        if (!starts_with(line, "data:"))
            continue;
        const char *value = line + strlen("data:");
        value += strspn(value, " ");
        if (begins_event(data, value)) {
            events->at = line;
            return;
        }
        buffer_add_text(data, data->length ? "\n" : "");
        buffer_add(data, value, length - (size_t)(value - line));
    }
}

static json_t *take_event(BodyEvents *events)
{
    AUTO_BUFFER Buffer data = buffer_with_maximum((size_t)(events->end - events->at));
    const char *line = events->at;
    if (events->is_sse)
        take_sse_data(events, &data);
    else
        buffer_add(&data, line, take_line(events));
    if (strspn(buffer_text(&data), " \t\n") == data.length)
        return NULL;
    if (starts_with(buffer_text(&data), "[DONE]")) {
        events->has_done = true;
        return NULL;
    }
    json_t *value = parse_mending(data.data, data.length, &events->was_mended);
    events->has_garbage |= !value;
    return value;
}

json_t *body_events_next(BodyEvents *events)
{
    json_t *value = events->whole;
    events->whole = NULL;
    while (!value && events->is_stream && events->at < events->end)
        value = take_event(events);
    return value;
}
