// process.Process
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "e2b/e2b.h"
#include "fleet/create.h"
#include "fleet/process.h"
#include "http/access.h"
#include "http/connect.h"
#include "http/routes.h"
#include "record/digest.h"
#include "team/audit.h"

typedef struct {
    Feed *feed;
    Rhythm rhythm;
} Following;

static void stop_following(void *state)
{
    feed_close(&((Following *)state)->feed);
}

static json_t *event(const char *kind, json_t *fields)
{
    return json_pack("{s{so}}", "event", kind, fields);
}

// As Go tells of a process, since envd is written in it.
static json_t *describe_ending(int status)
{
    bool has_exited = WIFEXITED(status);
    int number = has_exited ? WEXITSTATUS(status) : WTERMSIG(status);
    const char *signal_name = has_exited ? NULL : sigdescr_np(number);
    AUTO_FREE char *text = has_exited ? format("exit status %d", number)
                                      : format("signal: %s", signal_name ? signal_name : "unknown");
    text[has_exited ? 0 : strlen("signal: ")] |= 'a' - 'A';
    return json_pack("{si sb ss ss*}", "exitCode", has_exited ? number : -1, "exited", has_exited,
                     "status", text, "error", number ? text : NULL);
}

static void put_ending(Request *request, Ending ending, Buffer *out)
{
    Error error = {STATUS_TIMED_OUT, "its time ran out, and it was killed"};
    if (ending.status < 0 && !ending.is_late)
        visitor_fail_as_cut_short(request->box, &request->asker, &error);
    bool has_status = ending.status >= 0 && !ending.is_late;
    if (has_status || error.code == STATUS_CONFLICT)
        connect_put(out, event("end", describe_ending(has_status ? ending.status : SIGKILL)));
    connect_end(out, has_status || error.code == STATUS_CONFLICT ? NULL : &error);
}

static StreamStep follow(Request *request, Buffer *out)
{
    static const char *const streams[] = {"stdout", "stderr", "pty"};
    Following *following = request->state;
    Piece piece;
    Error error;
    if (!feed_next(following->feed, &request->asker, rhythm_next(&following->rhythm), &piece,
                   &error))
        return rhythm_break(&following->rhythm, &error, event("keepalive", json_object()), out);
    do {
        if (piece.kind == PIECE_END) {
            put_ending(request, feed_ending(following->feed), out);
            return STREAM_DONE;
        }
        AUTO_FREE char *encoded = to_base64(piece.bytes, piece.length);
        connect_put(out, event("data", json_pack("{so}", streams[piece.kind],
                                                 json_string_nocheck(encoded))));
    } while (feed_has_more(following->feed) && feed_take(following->feed, &piece));
    return STREAM_MORE;
}

static bool begin_following(Request *request, Feed *feed, Rhythm rhythm)
{
    *(Following *)request_keep(request, sizeof(Following), stop_following) =
        (Following){feed, rhythm};
    request->is_endless = process_has_terminal(feed_process(feed));
    connect_put(&request->outgoing,
                event("start", json_pack("{si}", "pid", process_id(feed_process(feed)))));
    return reply_stream(request, STATUS_OK, CONNECT_STREAM_TYPE, -1, follow);
}

static struct winsize size_in(const json_t *body)
{
    return (struct winsize){(unsigned short)json_number_at(body, "pty.size.rows"),
                            (unsigned short)json_number_at(body, "pty.size.cols")};
}

static bool start(Request *request, Error *error)
{
    const json_t *body = request->body, *config = json_at(body, "process");
    AUTO_STRINGS Strings words = {0}, variables = {0};
    AUTO_FREE char *user = request_user(request);
    strings_add(&words, json_text_at(config, "cmd"));
    EACH_JSON (word, json_at(config, "args"))
        strings_add(&words, json_string_value(word));
    if (!variables_from_json(json_at(config, "envs"), &variables, error))
        return false;
    Visiting visiting = {words,
                         variables,
                         user,
                         json_text_at(config, "cwd"),
                         .has_input = !json_is_false(json_at(body, "stdin")),
                         .has_terminal = json_at(body, "pty"),
                         .size = size_in(body)};
    Rhythm rhythm = rhythm_of(request);
    // Only what the command was given is kept, which the kernel's limit on that bounds.
    json_t *description =
        json_pack("{s{sO* sO* sO* sO*} sO*}", "config", "cmd", json_at(config, "cmd"), "args",
                  json_at(config, "args"), "envs", json_at(config, "envs"), "cwd",
                  json_at(config, "cwd"), "tag", json_at(body, "tag"));
    Feed *feed = process_start(request->box, &request->asker, &visiting, rhythm.deadline,
                               description, &(int){0}, error);
    return feed && begin_following(request, feed, rhythm);
}

static Process *selected_in(const Request *request, const json_t *message, Error *error)
{
    return box_wake(request->box, &request->asker, error)
               ? process_find(request->box, json_at(message, "process"), error)
               : NULL;
}

static bool connect_to(Request *request, Error *error)
{
    AUTO_PROCESS Process *process = selected_in(request, request->body, error);
    Feed *feed = process ? feed_open(process, error) : NULL;
    return feed && begin_following(request, feed, rhythm_of(request));
}

static bool list(Request *request, Error *error)
{
    return box_wake(request->box, &request->asker, error) &&
           reply_json(request, STATUS_OK, listing("processes", processes_describe(request->box)));
}

static bool update(Request *request, Error *error)
{
    AUTO_PROCESS Process *process = selected_in(request, request->body, error);
    if (process && json_at(request->body, "pty") && !process_has_terminal(process))
        return fail(error, "it has no terminal");
    if (process && json_at(request->body, "pty"))
        process_resize(process, size_in(request->body));
    return process && reply_json(request, STATUS_OK, json_object());
}

static bool write_input(const Request *request, Process *process, const json_t *input, Error *error)
{
    const char *kind = process_has_terminal(process) ? "pty" : "stdin";
    AUTO_BUFFER Buffer bytes = buffer_with_maximum(request->route->largest_body);
    if (json_object_size(input) && !json_at(input, kind))
        return fail(error, "this process takes its input as `%s`", kind);
    return connect_bytes(json_text_at(input, kind), &bytes, error) &&
           process_write(process, &request->asker, bytes.data, bytes.length, error);
}

static bool send_input(Request *request, Error *error)
{
    AUTO_PROCESS Process *process = selected_in(request, request->body, error);
    return process && write_input(request, process, json_at(request->body, "input"), error) &&
           reply_json(request, STATUS_OK, json_object());
}

static bool close_input(Request *request, Error *error)
{
    AUTO_PROCESS Process *process = selected_in(request, request->body, error);
    if (process && process_has_terminal(process))
        return fail(error, "a terminal has no stdin to close; send it Ctrl-D");
    if (process)
        process_close_input(process);
    return process && reply_json(request, STATUS_OK, json_object());
}

// A caller that lists the processes next should not find one that it has killed.
static bool send_signal(Request *request, Error *error)
{
    const json_t *named = json_at(request->body, "signal");
    bool kills = json_integer_value(named) == SIGKILL ||
                 strcmp(json_text_at(request->body, "signal"), "SIGNAL_SIGKILL") == 0;
    AUTO_PROCESS Process *process = selected_in(request, request->body, error);
    if (!process || !audit_run(&request->asker, "command.signal", request->box->id.text, error))
        return false;
    process_signal(process, kills ? SIGKILL : SIGTERM);
    for (int64_t last = monotonic_now() + SECOND;
         kills && !process_has_ended(process) && monotonic_now() < last;)
        sleep_for(MILLISECOND);
    return reply_json(request, STATUS_OK, json_object());
}

static void drop_process(void *process)
{
    process_drop(process);
}

static bool take_input_event(Request *request, const json_t *message, Error *error)
{
    Process **process = request->state;
    if (json_at(message, "start")) {
        process_drop(process);
        *process = selected_in(request, json_at(message, "start"), error);
        return *process;
    }
    return !json_at(message, "data") ||
           (*process ? write_input(request, *process, json_at(message, "data.input"), error)
                     : fail(error, "the stream must begin by naming its process"));
}

static bool take_input_frames(Request *request, Bytes bytes, Error *error)
{
    Buffer *held = &request->received;
    buffer_add(held, bytes.data, bytes.length);
    for (;;) {
        AUTO_JSON json_t *message = NULL;
        size_t used = 0;
        Parse parse = connect_take((Bytes){held->data, held->length}, request->route->largest_body,
                                   &used, &message, error);
        buffer_drop_front(held, used);
        if (parse != PARSE_DONE || !take_input_event(request, message, error))
            return parse == PARSE_MORE;
    }
}

static bool end_input_stream(Request *request, Error *error)
{
    AUTO_BUFFER Buffer frames = buffer_with_maximum(KIB);
    connect_put(&frames, json_object());
    connect_end(&frames, NULL);
    return request->received.length
               ? fail(error, "the stream ends within a frame")
               : reply_bytes(request, CONNECT_STREAM_TYPE, (Bytes){frames.data, frames.length});
}

static bool stream_input(Request *request, Error *error)
{
    (void)error;
    request_keep(request, sizeof(Process *), drop_process);
    request->received = buffer_with_maximum(SIZE_MAX / 2);
    request->take = take_input_frames;
    request->finish = end_input_stream;
    return true;
}

const Operation e2b_process_operations[] = {
    {"processStart", start},
    {"processConnect", connect_to},
    {"processList", list},
    {"processUpdate", update},
    {"processSendInput", send_input},
    {"processCloseStdin", close_input},
    {"processSendSignal", send_signal},
    {"processStreamInput", stream_input},
    {0},
};
