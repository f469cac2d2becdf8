// Chunked framing is read a byte at a time by a table, so it holds no input back, and where the
// input is cut cannot matter.
#include "net/body.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_BODY ((uint64_t)INT64_MAX) // the next reader may count in a signed type
#define LONGEST_LINE (4 * KIB)
#define MOST_OVERHEAD (16 * KIB)
enum {
    MOST_LENGTH_DIGITS = 19,
    MOST_SIZE_DIGITS = 16,
};

typedef enum {
    SIZE_START,
    SIZE,
    SIZE_PADDING,
    EXTENSION_START,
    EXTENSION_NAME,
    EXTENSION_VALUE_START,
    EXTENSION_VALUE,
    EXTENSION_QUOTED,
    EXTENSION_ESCAPED,
    EXTENSION_END,
    SIZE_LF,
    CONTENT,
    CONTENT_CR,
    CONTENT_LF,
    TRAILER_START,
    TRAILER_LIKE_LENGTH,
    TRAILER_LIKE_ENCODING,
    TRAILER_NAME,
    TRAILER_VALUE,
    TRAILER_LF,
    LAST_LF,
    FINISHED,
    BROKEN,
} Stage;

// A move is taken on one byte, or on any of a class.
enum {
    ANY_HEX = 256,
    ANY_TOKEN,
    ANY_BLANK,
    ANY_TEXT,
    MOST_MOVES = 4,
};

typedef struct {
    int on;
    Stage next;
} Move;

// RFC 9112, section 7.1, with blanks only after a semicolon, and after a lone size, which some
// servers pad. The first move that fits is taken.
static const Move moves[BROKEN + 1][MOST_MOVES] = {
    [SIZE_START] = {{ANY_HEX, SIZE}},
    [SIZE] = {{'\r', SIZE_LF}, {ANY_HEX, SIZE}, {';', EXTENSION_START}, {ANY_BLANK, SIZE_PADDING}},
    [SIZE_PADDING] = {{'\r', SIZE_LF}, {ANY_BLANK, SIZE_PADDING}},
    [EXTENSION_START] = {{ANY_BLANK, EXTENSION_START}, {ANY_TOKEN, EXTENSION_NAME}},
    [EXTENSION_NAME] = {{'\r', SIZE_LF},
                        {';', EXTENSION_START},
                        {'=', EXTENSION_VALUE_START},
                        {ANY_TOKEN, EXTENSION_NAME}},
    [EXTENSION_VALUE_START] = {{'"', EXTENSION_QUOTED}, {ANY_TOKEN, EXTENSION_VALUE}},
    [EXTENSION_VALUE] = {{'\r', SIZE_LF}, {';', EXTENSION_START}, {ANY_TOKEN, EXTENSION_VALUE}},
    [EXTENSION_QUOTED] = {{'"', EXTENSION_END},
                          {'\\', EXTENSION_ESCAPED},
                          {ANY_TEXT, EXTENSION_QUOTED}},
    [EXTENSION_ESCAPED] = {{ANY_TEXT, EXTENSION_QUOTED}},
    [EXTENSION_END] = {{'\r', SIZE_LF}, {';', EXTENSION_START}},
    [SIZE_LF] = {{'\n', CONTENT}},
    [CONTENT_CR] = {{'\r', CONTENT_LF}},
    [CONTENT_LF] = {{'\n', SIZE_START}},
    [TRAILER_START] = {{'\r', LAST_LF}, {ANY_TOKEN, TRAILER_NAME}},
    [TRAILER_LIKE_LENGTH] = {{':', TRAILER_VALUE}, {ANY_TOKEN, TRAILER_NAME}},
    [TRAILER_LIKE_ENCODING] = {{':', TRAILER_VALUE}, {ANY_TOKEN, TRAILER_NAME}},
    [TRAILER_NAME] = {{':', TRAILER_VALUE}, {ANY_TOKEN, TRAILER_NAME}},
    [TRAILER_VALUE] = {{'\r', TRAILER_LF}, {ANY_TEXT, TRAILER_VALUE}},
    [TRAILER_LF] = {{'\n', TRAILER_START}},
    [LAST_LF] = {{'\n', FINISHED}},
};

// Some readers merge trailers into the head, so none may be a framing field. A reader stays in one
// of these stages for as long as the line spells its text.
static const char *const barred_trailers[] = {
    [TRAILER_LIKE_LENGTH] = "content-length:",
    [TRAILER_LIKE_ENCODING] = "transfer-encoding:",
};

static bool frame_by_length(const HttpHead *head, BodyReader *reader, Error *error)
{
    if (http_count(head, "Content-Length") > 1)
        return fail(error, "Content-Length is repeated");
    const char *text = http_get(head, "Content-Length");
    size_t digits = strspn(text, "0123456789");
    if (!digits || text[digits])
        return fail(error, "Content-Length is not a number");
    uint64_t length = strtoull(text, NULL, 10);
    if (digits > MOST_LENGTH_DIGITS || length > LARGEST_BODY)
        return fail(error, "Content-Length is too large");
    *reader = (BodyReader){.framing = BODY_LENGTH, .left = length};
    return true;
}

static bool frame_by_chunks(const HttpHead *head, BodyReader *reader, Error *error)
{
    if (http_get(head, "Content-Length"))
        return fail(error, "the message has both Content-Length and Transfer-Encoding");
    if (head->minor == 0)
        return fail(error, "HTTP/1.0 has no Transfer-Encoding");
    if (http_count(head, "Transfer-Encoding") > 1 ||
        strcasecmp(http_get(head, "Transfer-Encoding"), "chunked") != 0)
        return fail(error, "Transfer-Encoding is not just chunked");
    *reader = (BodyReader){.framing = BODY_CHUNKED};
    return true;
}

static bool frame_by_fields(const HttpHead *head, Framing otherwise, BodyReader *reader,
                            Error *error)
{
    if (http_get(head, "Transfer-Encoding"))
        return frame_by_chunks(head, reader, error);
    if (http_get(head, "Content-Length"))
        return frame_by_length(head, reader, error);
    *reader = (BodyReader){.framing = otherwise};
    return true;
}

bool body_of_request(const HttpHead *head, BodyReader *reader, Error *error)
{
    // Behind CGI and its heirs, these are the same fields as those with a hyphen.
    if (http_get(head, "Content_Length") || http_get(head, "Transfer_Encoding"))
        return fail(error, "a framing field is spelled with an underscore");
    BodyReader found;
    if (!frame_by_fields(head, BODY_NONE, &found, error))
        return false;
    if (strcmp(head->method, "CONNECT") == 0 && (found.left || found.framing == BODY_CHUNKED))
        return fail(error, "a CONNECT request has a body");
    *reader = found;
    return true;
}

bool body_of_response(const HttpHead *head, const char *method, BodyReader *reader, Error *error)
{
    // The fields are checked even where they frame nothing, because they are passed on.
    BodyReader found;
    if (!frame_by_fields(head, BODY_UNTIL_CLOSE, &found, error))
        return false;
    bool never_has_body = head->status < 200 || head->status == 204;
    if (never_has_body && found.left)
        return fail(error, "Content-Length promises a body that the status rules out");
    bool opens_tunnel = strcmp(method, "CONNECT") == 0 && head->status < 300;
    if (never_has_body || head->status == 304 || opens_tunnel || strcmp(method, "HEAD") == 0)
        found = (BodyReader){.framing = BODY_NONE};
    *reader = found;
    return true;
}

static bool fits(int on, unsigned char byte)
{
    const char text[] = {(char)byte, '\0'};
    switch (on) {
    case ANY_HEX:
        return isxdigit(byte);
    case ANY_TOKEN:
        return http_is_token(text);
    case ANY_BLANK:
        return byte == ' ' || byte == '\t';
    case ANY_TEXT:
        return byte && http_is_field_value(text);
    default:
        return byte == on;
    }
}

static Stage stage_after(const BodyReader *reader, unsigned char byte)
{
    Stage stage = reader->stage;
    for (Stage like = TRAILER_LIKE_LENGTH; like <= TRAILER_LIKE_ENCODING; like++)
        if ((stage == TRAILER_START || stage == like) &&
            tolower(byte) == barred_trailers[like][reader->line_length])
            return byte == ':' ? BROKEN : like;
    for (size_t i = 0; i < MOST_MOVES && moves[stage][i].on; i++)
        if (fits(moves[stage][i].on, byte))
            return moves[stage][i].next;
    return BROKEN;
}

static const char *complaint_at(Stage stage)
{
    if (stage <= SIZE_PADDING || stage == SIZE_LF)
        return "a chunk's size is malformed";
    if (stage <= EXTENSION_END)
        return "a chunk's extension is malformed";
    return stage <= CONTENT_LF ? "a chunk does not end where its size says"
                               : "a trailer is malformed, or is a framing field";
}

static bool is_overhead(Stage stage)
{
    return (stage >= SIZE_PADDING && stage <= EXTENSION_END) ||
           (stage > TRAILER_START && stage <= TRAILER_VALUE);
}

static bool add_size_digit(BodyReader *reader, unsigned char digit, Error *error)
{
    if (reader->line_length > MOST_SIZE_DIGITS || reader->left > LARGEST_BODY / 16)
        return fail(error, "a chunk's size is too large");
    int value = isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
    reader->left = reader->left * 16 + (uint64_t)value;
    return true;
}

static bool take_framing_byte(BodyReader *reader, unsigned char byte, Error *error)
{
    Stage next = stage_after(reader, byte);
    if (next == BROKEN)
        return fail(error, "%s", complaint_at(reader->stage));
    if (++reader->line_length > LONGEST_LINE)
        return fail(error, "a line of the chunked framing is too long");
    if (is_overhead(next) && ++reader->overhead > MOST_OVERHEAD)
        return fail(error, "chunk extensions and trailers far outweigh the content");
    if (next == SIZE && !add_size_digit(reader, byte, error))
        return false;
    if (byte == '\n')
        reader->line_length = 0;
    reader->stage = (int)(next == CONTENT && !reader->left ? TRAILER_START : next);
    return true;
}

static void take_content(BodyReader *reader, Bytes input, size_t *used, Bytes *piece)
{
    size_t available = input.length - *used;
    size_t length = reader->left < available ? (size_t)reader->left : available;
    if (length)
        *piece = (Bytes){input.data + *used, length};
    *used += length;
    reader->left -= length;
    reader->overhead -= reader->overhead < length ? reader->overhead : length;
}

static Parse read_chunked(BodyReader *reader, Bytes input, size_t *used, Bytes *piece, Error *error)
{
    if (reader->stage == BROKEN) {
        error_set(error, "the chunked framing was refused before");
        return PARSE_BAD;
    }
    while (*used < input.length && reader->stage != CONTENT && reader->stage != FINISHED) {
        if (!take_framing_byte(reader, (unsigned char)input.data[(*used)++], error)) {
            reader->stage = BROKEN;
            return PARSE_BAD;
        }
    }
    if (reader->stage == CONTENT) {
        take_content(reader, input, used, piece);
        reader->stage = reader->left ? CONTENT : CONTENT_CR;
    }
    return reader->stage == FINISHED ? PARSE_DONE : PARSE_MORE;
}

Parse body_read(BodyReader *reader, Bytes input, size_t *used, Bytes *piece, Error *error)
{
    *used = 0;
    *piece = (Bytes){input.data, 0};
    switch (reader->framing) {
    case BODY_LENGTH:
        take_content(reader, input, used, piece);
        return reader->left ? PARSE_MORE : PARSE_DONE;
    case BODY_CHUNKED:
        return read_chunked(reader, input, used, piece, error);
    case BODY_UNTIL_CLOSE:
        *used = piece->length = input.length;
        return PARSE_MORE;
    default:
        return PARSE_DONE;
    }
}

static void write_size_line(size_t size, Buffer *out)
{
    char digits[2 * sizeof size];
    size_t first = sizeof digits;
    for (; size; size /= 16)
        digits[--first] = "0123456789abcdef"[size % 16];
    buffer_add(out, digits + first, sizeof digits - first);
    buffer_add_text(out, "\r\n");
}

void body_write(Framing framing, Bytes piece, Buffer *out)
{
    if (!piece.length || framing == BODY_NONE)
        return;
    if (framing == BODY_CHUNKED)
        write_size_line(piece.length, out);
    buffer_add(out, piece.data, piece.length);
    if (framing == BODY_CHUNKED)
        buffer_add_text(out, "\r\n");
}

void body_write_end(Framing framing, Buffer *out)
{
    if (framing == BODY_CHUNKED)
        buffer_add_text(out, "0\r\n\r\n");
}
