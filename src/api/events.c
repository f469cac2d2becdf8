// A record's events, as a page or as they happen. An event's `seq` is its line's number.
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "api/api.h"
#include "base/clock.h"
#include "base/files.h"
#include "record/tell.h"
#include "record/writer.h"

#define PERIOD (50 * MILLISECOND)
#define SIGN_OF_LIFE (15 * SECOND)
#define CHUNK (64 * KIB)
#define LARGEST_PAGE (8 * MIB)
enum {
    USUAL_PAGE = 1000
};

typedef struct {
    int file;
    Buffer held;
    size_t used;
    int64_t next, first; // by `seq`
    int64_t spoke_at;
} Tail;

static void close_tail(void *state)
{
    close_fd(&((Tail *)state)->file);
    buffer_free(&((Tail *)state)->held);
}

// False if no whole line has come.
static bool next_line(Tail *tail, Bytes *line)
{
    for (size_t searched = tail->used;;) {
        const char *text = buffer_text(&tail->held);
        const char *end = memchr(text + searched, '\n', tail->held.length - searched);
        if (end) {
            *line = (Bytes){text + tail->used, (size_t)(end - text) - tail->used};
            tail->used += line->length + 1;
            tail->next++;
            return true;
        }
        buffer_drop_front(&tail->held, tail->used);
        searched = tail->held.length;
        tail->used = 0;
        char *room = buffer_room(&tail->held, CHUNK);
        ssize_t length = room ? read(tail->file, room, CHUNK) : 0;
        if (length <= 0)
            return false;
        buffer_extend(&tail->held, (size_t)length);
    }
}

static json_t *next_event(Tail *tail, size_t *size)
{
    for (Bytes line; next_line(tail, &line);) {
        json_t *event = tail->next > tail->first ? json_parse_object(line.data, line.length) : NULL;
        if (!event)
            continue;
        AUTO_FREE char *text = tell_event(json_text_at(event, "type"), event);
        json_object_set_new(event, "text", json_text(text));
        *size += line.length;
        return event;
    }
    return NULL;
}

static bool is_live(const Request *request)
{
    return run_is_live(&request->asker.project->state, request_given(request, "id"));
}

static StreamStep follow(Request *request, Buffer *out)
{
    Tail *tail = request->state;
    bool was_live = is_live(request);
    size_t size = 0;
    for (json_t *event; size < CHUNK && (event = next_event(tail, &size)); json_decref(event)) {
        buffer_format(out, "id: %" PRId64 "\ndata: ", tail->next - 1);
        json_add_line(out, event);
        buffer_add_text(out, "\n");
    }
    if (!size && !was_live)
        return STREAM_DONE;
    if (!size && monotonic_now() > tail->spoke_at + SIGN_OF_LIFE)
        buffer_add_text(out, ":\n\n");
    tail->spoke_at = out->length ? monotonic_now() : tail->spoke_at;
    return out->length || asker_rest(&request->asker, PERIOD, &(Error){0}) ? STREAM_MORE
                                                                           : STREAM_BROKEN;
}

static void keep_last(Tail *tail, int64_t count)
{
    for (Bytes line; next_line(tail, &line);)
        continue;
    tail->first = tail->next - count > tail->first ? tail->next - count : tail->first;
    tail->next = 0;
    tail->used = tail->held.length;
    lseek(tail->file, 0, SEEK_SET);
}

static Tail *open_tail(Request *request, Error *error)
{
    AUTO_CLOSE int folder = record_named(request, NULL, error);
    if (folder < 0)
        return NULL;
    Tail *tail = request_keep(request, sizeof *tail, close_tail);
    *tail = (Tail){open_beneath(folder, EVENTS_FILE, OPEN_TO_READ),
                   buffer_with_maximum(LONGEST_EVENT + CHUNK),
                   .first = request_number(request, "from", 0)};
    if (request_number(request, "last", 0))
        keep_last(tail, request_number(request, "last", 0));
    return tail;
}

static bool list_events(Request *request, Error *error)
{
    bool was_live = is_live(request);
    Tail *tail = open_tail(request, error);
    AUTO_JSON json_t *events = json_array();
    size_t most = (size_t)request_number(request, "limit", USUAL_PAGE), size = 0;
    for (json_t *event; tail && json_array_size(events) < most && size < LARGEST_PAGE &&
                        (event = next_event(tail, &size));)
        json_array_append_new(events, event);
    return tail &&
           reply_json(request, STATUS_OK,
                      json_pack("{sO sI sb}", "events", events, "next",
                                (json_int_t)(tail->next > tail->first ? tail->next : tail->first),
                                "live", was_live));
}

static bool stream_events(Request *request, Error *error)
{
    const char *seen = request_header(request, "Last-Event-ID");
    Tail *tail = open_tail(request, error);
    if (tail && *seen)
        tail->first = (int64_t)(strtoull(seen, NULL, 10) % INT32_MAX) + 1;
    request->is_endless = true;
    return tail && reply_stream(request, STATUS_OK, "text/event-stream", -1, follow);
}

const Operation api_event_operations[] = {
    {"listEvents", list_events}, {"streamEvents", stream_events}, {0}};
