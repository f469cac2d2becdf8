// The syntax of a head (RFC 9112): reading it from bytes that nobody vouches for, and writing it.
#include "net/http.h"

#include <string.h>

enum {
    MOST_LEADING_LINES = 4,
    MOST_LINES = MOST_LEADING_LINES + 1 + HTTP_MOST_FIELDS,
    STATUS_DIGITS = 3,
    GLANCE = 256, // enough to refuse another protocol at once
};

// The verdict is sticky: once it is not PARSE_DONE, no step moves on or changes it.
typedef struct {
    Bytes rest;
    Parse verdict;
    Error *error;
} Scanner;

// A head as it lies in the input. Nothing is copied until it is whole.
typedef struct {
    Bytes method;
    Bytes target;
    Bytes reason;
    int status;
    int minor;
    size_t host_count;
    size_t field_count;
    Bytes field_lines;
} Outline;

static bool is_digit(unsigned char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_blank(unsigned char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_letter(unsigned char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

static inline bool is_alphanumeric_or(unsigned char byte, const char *others)
{
    return is_letter(byte) || is_digit(byte) || (byte && strchr(others, byte));
}

static bool is_token_byte(unsigned char byte)
{
    return byte == '-' || is_alphanumeric_or(byte, "!#$%&'*+.^_`|~");
}

static bool is_scheme_byte(unsigned char byte)
{
    return is_alphanumeric_or(byte, "+-.");
}

// No user name, escape or list: readers differ on which host those name.
static bool is_authority_byte(unsigned char byte)
{
    return is_alphanumeric_or(byte, ".-_:[]");
}

static bool is_value_byte(unsigned char byte)
{
    return (byte >= ' ' && byte != 0x7f) || byte == '\t';
}

static bool is_target_byte(unsigned char byte)
{
    return byte > ' ' && byte < 0x7f && byte != '#';
}

static inline size_t span(Bytes bytes, bool (*belongs)(unsigned char))
{
    size_t length = 0;
    while (length < bytes.length && belongs((unsigned char)bytes.data[length]))
        length++;
    return length;
}

static bool is_text(Bytes bytes, const char *text)
{
    return bytes.length == strlen(text) && memcmp(bytes.data, text, bytes.length) == 0;
}

static Bytes trimmed(Bytes bytes)
{
    size_t blanks = span(bytes, is_blank);
    bytes = (Bytes){bytes.data + blanks, bytes.length - blanks};
    while (bytes.length && is_blank((unsigned char)bytes.data[bytes.length - 1]))
        bytes.length--;
    return bytes;
}

static bool is_authority(Bytes bytes)
{
    return span(bytes, is_authority_byte) == bytes.length;
}

bool http_is_token(const char *text)
{
    size_t length = strlen(text);
    return length && span((Bytes){text, length}, is_token_byte) == length;
}

bool http_is_field_value(const char *text)
{
    size_t length = strlen(text);
    return span((Bytes){text, length}, is_value_byte) == length;
}

static void refuse(Scanner *scanner, const char *complaint)
{
    if (scanner->verdict != PARSE_DONE)
        return;
    scanner->verdict = PARSE_BAD;
    error_set(scanner->error, "%s", complaint);
}

// Whether there is a byte to look at. A head never ends where this is asked.
static bool has_next(Scanner *scanner)
{
    if (scanner->verdict == PARSE_DONE && !scanner->rest.length)
        scanner->verdict = PARSE_MORE;
    return scanner->verdict == PARSE_DONE;
}

static Bytes advance(Scanner *scanner, size_t length)
{
    Bytes taken = {scanner->rest.data, length};
    scanner->rest = (Bytes){taken.data + length, scanner->rest.length - length};
    return taken;
}

static bool take_if(Scanner *scanner, char byte)
{
    if (!has_next(scanner) || *scanner->rest.data != byte)
        return false;
    advance(scanner, 1);
    return true;
}

static void expect(Scanner *scanner, const char *text, const char *complaint)
{
    for (; *text; text++)
        if (!take_if(scanner, *text))
            refuse(scanner, complaint);
}

static inline Bytes take_while(Scanner *scanner, bool (*belongs)(unsigned char))
{
    return has_next(scanner) ? advance(scanner, span(scanner->rest, belongs)) : (Bytes){"", 0};
}

static inline Bytes take_word(Scanner *scanner, bool (*belongs)(unsigned char), char end,
                              const char *complaint)
{
    Bytes word = take_while(scanner, belongs);
    if (!word.length || !take_if(scanner, end))
        refuse(scanner, complaint);
    return word;
}

static bool take_empty_line(Scanner *scanner)
{
    if (take_if(scanner, '\n'))
        refuse(scanner, "a line ends in LF with no CR");
    if (!take_if(scanner, '\r'))
        return false;
    expect(scanner, "\n", "a CR has no LF after it");
    return true;
}

static void end_line(Scanner *scanner, const char *complaint)
{
    if (!take_empty_line(scanner))
        refuse(scanner, complaint);
}

static int take_version(Scanner *scanner)
{
    static const char complaint[] = "the version is not HTTP/1.0 or HTTP/1.1";
    expect(scanner, "HTTP/1.", complaint);
    if (take_if(scanner, '0'))
        return 0;
    expect(scanner, "1", complaint);
    return 1;
}

static int take_status(Scanner *scanner)
{
    int status = 0;
    for (int i = 0; i < STATUS_DIGITS && has_next(scanner); i++) {
        char digit = *advance(scanner, 1).data;
        status = status * 10 + (digit - '0');
        if (!is_digit((unsigned char)digit) || !status)
            refuse(scanner, "the status is not a number from 100 to 999");
    }
    return status;
}

static bool is_absolute_target(Bytes target)
{
    Error unused;
    Scanner url = {target, PARSE_DONE, &unused};
    take_while(&url, is_scheme_byte);
    expect(&url, "://", "");
    if (!is_letter((unsigned char)*target.data) || !take_while(&url, is_authority_byte).length)
        return false;
    return !url.rest.length || take_if(&url, '/') || take_if(&url, '?');
}

// RFC 9112, section 3.2. Joined to a host name, a target such as "@other/" would name another.
static bool has_known_form(Bytes method, Bytes target)
{
    if (is_text(method, "CONNECT"))
        return is_authority(target);
    if (is_text(target, "*"))
        return is_text(method, "OPTIONS");
    return *target.data == '/' || is_absolute_target(target);
}

static void scan_request_line(Scanner *scanner, Outline *outline)
{
    // Some clients send an empty line after a body.
    for (int lines = 1; take_empty_line(scanner); lines++)
        if (lines > MOST_LEADING_LINES)
            refuse(scanner, "too many empty lines come before the request");
    outline->method = take_word(scanner, is_token_byte, ' ', "the method is malformed");
    outline->target = take_word(scanner, is_target_byte, ' ', "the target is malformed");
    if (scanner->verdict == PARSE_DONE && !has_known_form(outline->method, outline->target))
        refuse(scanner, "the target has no form that its method allows");
    outline->minor = take_version(scanner);
    end_line(scanner, "the request line goes on after the version");
}

static void scan_status_line(Scanner *scanner, Outline *outline)
{
    outline->minor = take_version(scanner);
    expect(scanner, " ", "no space follows the version");
    outline->status = take_status(scanner);
    outline->reason = take_if(scanner, ' ') ? take_while(scanner, is_value_byte) : (Bytes){"", 0};
    end_line(scanner, "the status line is malformed");
}

static void scan_field(Scanner *scanner, Outline *outline)
{
    if (++outline->field_count > HTTP_MOST_FIELDS)
        refuse(scanner, "the head has too many fields");
    if (take_while(scanner, is_blank).length)
        refuse(scanner, "a field is folded over lines");
    Bytes name = take_word(scanner, is_token_byte, ':', "a field's name is malformed");
    bool is_host = outline->method.length && name.length == strlen("Host") &&
                   strncasecmp(name.data, "Host", name.length) == 0;
    if (is_host && ++outline->host_count > 1)
        refuse(scanner, "the request has more than one Host field");
    Bytes value = take_while(scanner, is_value_byte);
    end_line(scanner, "a field's value holds a control character");
    if (is_host && !is_authority(trimmed(value)))
        refuse(scanner, "the Host field is not just a host and a port");
}

static void scan_fields(Scanner *scanner, Outline *outline)
{
    outline->field_lines = scanner->rest;
    while (!take_empty_line(scanner) && has_next(scanner))
        scan_field(scanner, outline);
    if (outline->method.length && outline->minor > 0 && !outline->host_count)
        refuse(scanner, "the request has no Host field");
}

static char *copy_bytes(Bytes bytes)
{
    return bytes.data ? memcpy(allocate(bytes.length + 1), bytes.data, bytes.length) : NULL;
}

// The line was scanned before, so it has its colon and its CRLF.
static HttpField copy_field(Scanner *lines)
{
    Bytes name = take_while(lines, is_token_byte);
    advance(lines, strlen(":"));
    const char *end = memchr(lines->rest.data, '\r', lines->rest.length);
    Bytes value = advance(lines, (size_t)(end - lines->rest.data));
    advance(lines, strlen("\r\n"));
    return (HttpField){copy_bytes(name), copy_bytes(trimmed(value))};
}

static HttpHead copy_head(const Outline *outline)
{
    HttpHead head = {
        .method = copy_bytes(outline->method),
        .target = copy_bytes(outline->target),
        .status = outline->status,
        .reason = copy_bytes(outline->reason),
        .minor = outline->minor,
    };
    Scanner lines = {outline->field_lines, PARSE_DONE};
    for (size_t i = 0; i < outline->field_count; i++)
        *APPEND(&head.fields) = copy_field(&lines);
    return head;
}

// Whether the line ends alone show that a scan would come to a verdict.
static bool is_decidable(Bytes input)
{
    bool has_begun = false;
    for (size_t at = 0, lines = 1; at < input.length; lines++) {
        const char *line = input.data + at;
        const char *end = memchr(line, '\n', input.length - at);
        if (!end)
            break;
        bool is_empty = end == line + 1;
        if (end == line || end[-1] != '\r' || (is_empty && has_begun) || lines > MOST_LINES)
            return true;
        has_begun = !is_empty;
        at += (size_t)(end - line) + 1;
    }
    return false;
}

static Parse parse_head(Bytes input, void (*scan_first_line)(Scanner *, Outline *), HttpHead *head,
                        size_t *used, Error *error)
{
    // Every call starts over, so a head that drips in gets only a glance until it can be judged.
    if (input.length >= HTTP_LARGEST_HEAD)
        input.length = HTTP_LARGEST_HEAD;
    else if (input.length > GLANCE && !is_decidable(input))
        input.length = GLANCE;
    Scanner scanner = {input, PARSE_DONE, error};
    Outline outline = {0};
    scan_first_line(&scanner, &outline);
    scan_fields(&scanner, &outline);
    if (scanner.verdict == PARSE_MORE && input.length == HTTP_LARGEST_HEAD) {
        error_set(error, "the head is larger than %zu KiB", HTTP_LARGEST_HEAD / KIB);
        return PARSE_BAD;
    }
    if (scanner.verdict == PARSE_DONE) {
        *head = copy_head(&outline);
        *used = input.length - scanner.rest.length;
    }
    return scanner.verdict;
}

Parse http_parse_request(Bytes input, HttpHead *head, size_t *used, Error *error)
{
    return parse_head(input, scan_request_line, head, used, error);
}

Parse http_parse_response(Bytes input, HttpHead *head, size_t *used, Error *error)
{
    return parse_head(input, scan_status_line, head, used, error);
}

static void write_line(const char *start, const char *middle, const char *end, Buffer *out)
{
    buffer_add_text(out, start);
    buffer_add_text(out, middle);
    buffer_add_text(out, end);
    buffer_add_text(out, "\r\n");
}

static void write_request_line(const HttpHead *head, Buffer *out)
{
    buffer_add_text(out, head->method);
    write_line(" ", head->target, head->minor ? " HTTP/1.1" : " HTTP/1.0", out);
}

static void write_status_line(const HttpHead *head, Buffer *out)
{
    char status[] = "000 ";
    for (int i = STATUS_DIGITS - 1, rest = head->status; i >= 0; i--, rest /= 10)
        status[i] = (char)('0' + rest % 10);
    const char *reason = head->reason ? head->reason : http_reason(head->status);
    write_line(head->minor ? "HTTP/1.1 " : "HTTP/1.0 ", status, reason, out);
}

// Some readers take a length with a leading zero for octal.
static const char *plain_value(const HttpField *field)
{
    const char *value = field->value;
    if (strcasecmp(field->name, "Content-Length") == 0)
        while (value[0] == '0' && is_digit((unsigned char)value[1]))
            value++;
    return value;
}

void http_write_head(const HttpHead *head, Buffer *out)
{
    if (head->method)
        write_request_line(head, out);
    else
        write_status_line(head, out);
    EACH (field, &head->fields)
        write_line(field->name, ": ", plain_value(field), out);
    buffer_add_text(out, "\r\n");
}
