#include "http/connect.h"

#include <arpa/inet.h>
#include <string.h>

#include "record/digest.h"
#include "steward/refusal.h"

enum {
    HEAD_LENGTH = 5,
    FLAG_END = 2,
};

static const char *code_for(int status)
{
    switch (status) {
    case STATUS_UNAUTHORIZED:
        return "unauthenticated";
    case STATUS_FORBIDDEN:
        return "permission_denied";
    case STATUS_NOT_FOUND:
        return "not_found";
    case STATUS_CONFLICT:
        return "failed_precondition";
    case STATUS_TOO_SLOW:
    case STATUS_TIMED_OUT:
        return "deadline_exceeded";
    case STATUS_TOO_LARGE:
    case STATUS_FULL:
    case STATUS_NO_ROOM:
        return "resource_exhausted";
    case STATUS_UNSUPPORTED:
        return "unimplemented";
    case STATUS_GONE_INSIDE:
    case STATUS_UNAVAILABLE:
        return "unavailable";
    default:
        return status < STATUS_BROKEN ? "invalid_argument" : "internal";
    }
}

json_t *connect_error(const Error *error)
{
    return json_pack("{ss so}", "code", code_for(error_status(error)), "message",
                     json_text(error->text));
}

static void put_frame(Buffer *out, char flags, json_t *message)
{
    AUTO_JSON json_t *owned = message;
    size_t start = out->length;
    if (!buffer_add(out, (char[HEAD_LENGTH]){flags}, HEAD_LENGTH) || !json_add_line(out, owned))
        return;
    uint32_t length = htonl((uint32_t)(out->length - start - HEAD_LENGTH));
    memcpy(out->data + start + 1, &length, sizeof length);
}

void connect_put(Buffer *out, json_t *message)
{
    put_frame(out, 0, message);
}

void connect_end(Buffer *out, const Error *error)
{
    put_frame(out, FLAG_END, json_pack("{so*}", "error", error ? connect_error(error) : NULL));
}

static Parse refuse_frame(Error *error, int status, const char *why)
{
    error_set(error, "%s", why);
    error->code = status;
    return PARSE_BAD;
}

Parse connect_take(Bytes input, size_t most, size_t *used, json_t **message, Error *error)
{
    uint32_t length;
    if (input.length < HEAD_LENGTH)
        return PARSE_MORE;
    memcpy(&length, input.data + 1, sizeof length);
    length = ntohl(length);
    if (*input.data & ~FLAG_END)
        return refuse_frame(error, STATUS_BAD_REQUEST, "expected a Connect frame, not compressed");
    if (length > most)
        return refuse_frame(error, STATUS_TOO_LARGE, "a frame is too large");
    if (input.length - HEAD_LENGTH < length)
        return PARSE_MORE;
    if (json_has_too_many_values(input.data + HEAD_LENGTH, length))
        return refuse_frame(error, STATUS_TOO_LARGE, "a frame: " TOO_MANY_VALUES);
    *used = HEAD_LENGTH + length;
    *message = *input.data ? NULL : json_parse_object(input.data + HEAD_LENGTH, length);
    return *message || *input.data
               ? PARSE_DONE
               : refuse_frame(error, STATUS_BAD_REQUEST, "a frame must hold one JSON object");
}

bool connect_bytes(const char *text, Buffer *bytes, Error *error)
{
    size_t length = strlen(text);
    AUTO_FREE char *usual = format("%s%.*s", text, (int)(-length % 4), "===");
    for (char *letter = usual; (letter = strpbrk(letter, "-_"));)
        *letter = *letter == '-' ? '+' : '/';
    return !length || from_base64(usual, bytes) || fail(error, "bytes must be written in base64");
}
