// An HTTP message reads the same however it is cut, and again once it is written anew.
#include "message.h"
#include "support.h"

static bool same_heads(const HttpHead *left, const HttpHead *right)
{
    AUTO_BUFFER Buffer left_text = buffer_with_maximum(MIB);
    AUTO_BUFFER Buffer right_text = buffer_with_maximum(MIB);
    http_write_head(left, &left_text);
    http_write_head(right, &right_text);
    return left->fields.count == right->fields.count && same_bytes(&left_text, &right_text);
}

static void require_same(const Message *left, const Message *right)
{
    require(left->verdict == right->verdict);
    require(strcmp(left->error.text, right->error.text) == 0);
    require(left->framing == right->framing && same_bytes(&left->body, &right->body));
    require(same_heads(&left->head, &right->head));
}

static void require_sound(const HttpHead *head)
{
    if (head->method) {
        require(http_is_token(head->method) && !strpbrk(head->target, " \t\r\n"));
        require(http_count(head, "Host") == 1 || (!head->minor && !http_get(head, "Host")));
    } else {
        require(head->status >= 100 && head->status <= 999 && http_is_field_value(head->reason));
    }
    EACH (field, &head->fields)
        require(http_is_token(field->name) && http_is_field_value(field->value));
    require(http_count(head, "Content-Length") + http_count(head, "Transfer-Encoding") <= 1);
}

static void try_message(Bytes input, const char *method, size_t step)
{
    AUTO_MESSAGE Message whole = message_read(input, method, SIZE_MAX);
    AUTO_MESSAGE Message cut = message_read(input, method, step);
    require_same(&whole, &cut);
    require((whole.verdict == PARSE_BAD) == (whole.error.text[0] != '\0'));
    if (whole.verdict != PARSE_DONE)
        return;
    require(whole.used == cut.used && whole.used <= input.length);
    require_sound(&whole.head);
    // Writing adds a space to each line that had none, which can take a head past the limit.
    if (input.length + HTTP_MOST_FIELDS + 1 > HTTP_LARGEST_HEAD)
        return;
    AUTO_BUFFER Buffer written = buffer_with_maximum(MIB);
    message_pass_on(&whole, &written);
    AUTO_MESSAGE Message again = message_read(bytes_of(&written), method, SIZE_MAX);
    require_same(&whole, &again);
    require(again.used == written.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const methods[] = {"GET", "GET", "GET", "HEAD", "CONNECT"};
    Bytes input = {(const char *)data, size};
    size_t step = number_from(data, size, 16) + size / 32;
    try_message(input, NULL, step);
    try_message(input, methods[number_from(data, size, COUNT(methods)) - 1], step);
    return 0;
}
