#include <microhttpd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "http/connect.h"
#include "http/links.h"
#include "http/routes.h"
#include "team/audit.h"

#define BLOCK (64 * KIB)
#define JSON_TYPE "application/json"

static bool set_response(Request *request, int status, const char *type,
                         struct MHD_Response *response)
{
    if (request->response)
        MHD_destroy_response(request->response);
    if (!response) // out of heap
        abort();
    request->response = response;
    request->status = status;
    if (type)
        reply_header(request, "Content-Type", type);
    return true;
}

void reply_header(Request *request, const char *name, const char *value)
{
    MHD_add_response_header(request->response, name, value);
}

static bool reply_copy(Request *request, int status, const char *type, Bytes bytes)
{
    return set_response(
        request, status, type,
        MHD_create_response_from_buffer(bytes.length, (void *)bytes.data, MHD_RESPMEM_MUST_COPY));
}

bool reply_json(Request *request, int status, json_t *value)
{
    AUTO_JSON json_t *owned = value;
    AUTO_BUFFER Buffer text = buffer_with_maximum(SIZE_MAX / 2);
    return owned && json_add_line(&text, owned) &&
           reply_copy(request, status, JSON_TYPE, (Bytes){text.data, text.length});
}

bool reply_empty(Request *request, int status)
{
    return reply_copy(request, status, NULL, (Bytes){""});
}

bool reply_bytes(Request *request, const char *type, Bytes bytes)
{
    return reply_copy(request, STATUS_OK, type, bytes);
}

static ssize_t fill_block(void *context, uint64_t position, char *block, size_t size)
{
    (void)position;
    Request *request = context;
    Buffer *outgoing = &request->outgoing;
    link_await_nothing(request->link);
    while (request->sent == outgoing->length && request->step == STREAM_MORE) {
        buffer_drop_front(outgoing, outgoing->length);
        request->sent = 0;
        request->step = request->source(request, outgoing);
    }
    link_await(request->link, AWAITS_READER);
    size_t length =
        outgoing->length - request->sent < size ? outgoing->length - request->sent : size;
    if (!length)
        return request->step == STREAM_DONE ? MHD_CONTENT_READER_END_OF_STREAM
                                            : MHD_CONTENT_READER_END_WITH_ERROR;
    memcpy(block, outgoing->data + request->sent, length);
    request->sent += length;
    return (ssize_t)length;
}

bool reply_stream(Request *request, int status, const char *type, int64_t length,
                  StreamSource *source)
{
    request->source = source;
    return set_response(
        request, status, type,
        MHD_create_response_from_callback(length < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)length, BLOCK,
                                          fill_block, request, NULL));
}

static void close_file(void *file)
{
    close_fd(file);
}

static StreamStep read_block(Request *request, Buffer *out)
{
    ssize_t length = read(*(int *)request->state, buffer_room(out, BLOCK), BLOCK);
    buffer_extend(out, length > 0 ? (size_t)length : 0);
    return length > 0 ? STREAM_MORE : STREAM_BROKEN;
}

bool reply_file(Request *request, int *file, const char *type, const char *name)
{
    off_t size = lseek(*file, 0, SEEK_END);
    lseek(*file, 0, SEEK_SET);
    *(int *)request_keep(request, sizeof(int), close_file) = take_fd(file);
    reply_stream(request, STATUS_OK, type, size, read_block);
    AUTO_FREE char *plain = copy_text(name);
    for (char *letter = plain; *letter; letter++)
        *letter =
            (char)(*letter < ' ' || *letter > '~' || strchr("\"\\/;%", *letter) ? '_' : *letter);
    AUTO_FREE char *disposition = format("attachment; filename=\"%s\"", plain);
    reply_header(request, "Content-Disposition", disposition);
    return true;
}

json_t *listing(const char *key, json_t *items)
{
    return json_pack("{so}", key, items);
}

json_t *describe_error(const Request *request, const Error *error)
{
    int status = error_status(error);
    // E2B's proxy, which speaks no Connect, is what answers for a sandbox that is gone.
    bool is_connect =
        request->route && request->route->style != STYLE_PLAIN && status != STATUS_GONE_INSIDE;
    return is_connect ? connect_error(error)
                      : json_pack("{si so}", "code", status, "message", json_text(error->text));
}

// Inside a sandbox, a missing file or the like is an answer and no refusal.
static bool is_refusal(const Request *request, int status)
{
    if (!request->route)
        return status == STATUS_FORBIDDEN;
    if (request->route->is_inside && request->box)
        return status == STATUS_FULL || status == STATUS_TOO_LARGE || status == STATUS_UNSUPPORTED;
    return status < STATUS_BROKEN || status == STATUS_UNSUPPORTED ||
           (status == STATUS_GONE_INSIDE && request->route->is_inside);
}

void reply_error(Request *request, const Error *error)
{
    int status = error_status(error);
    if (is_refusal(request, status))
        audit_refusal(&request->asker, request->route ? request->route->label : NULL, status);
    if (request->route && request->route->style == STYLE_STREAM && request->box) {
        AUTO_BUFFER Buffer end = buffer_with_maximum(MIB);
        connect_end(&end, error);
        reply_bytes(request, CONNECT_STREAM_TYPE, (Bytes){end.data, end.length});
        return;
    }
    reply_json(request, status, describe_error(request, error));
    if (status == STATUS_FULL || status == STATUS_UNAVAILABLE)
        reply_header(request, "Retry-After", "1");
    if (status == STATUS_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", "Bearer");
}
