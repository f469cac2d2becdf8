// Reads HTTP messages for test_differential.py. Each comes as a line "METHOD STEP LENGTH", with "-"
// as the method of a request, and then its bytes. Each is answered by a line of JSON, texts in hex.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "message.h"

static void print_hex(const char *before, const char *bytes, size_t length)
{
    AUTO_FREE char *hex = hex_encode(bytes, length);
    printf("%s\"%s\"", before, hex);
}

static void print_text(const char *before, const char *text)
{
    print_hex(before, text ? text : "", text ? strlen(text) : 0);
}

static void print_message(Message *message)
{
    const HttpHead *head = &message->head;
    printf(", \"used\": %zu, \"minor\": %d, \"status\": %d", message->used, head->minor,
           head->status);
    print_text(", \"method\": ", head->method);
    print_text(", \"target\": ", head->target);
    print_text(", \"reason\": ", head->reason);
    print_hex(", \"body\": ", buffer_text(&message->body), message->body.length);
    printf(", \"fields\": [");
    EACH (field, &head->fields) {
        print_text(field == head->fields.items ? "[" : ", [", field->name);
        print_text(", ", field->value);
        printf("]");
    }
    AUTO_BUFFER Buffer written = buffer_with_maximum(16 * MIB);
    message_pass_on(message, &written);
    print_hex("], \"written\": ", buffer_text(&written), written.length);
}

static bool answer(char *line)
{
    static const char *const verdicts[] = {
        [PARSE_MORE] = "more", [PARSE_DONE] = "done", [PARSE_BAD] = "bad"};
    const char *method = strsep(&line, " ");
    if (!line)
        return false;
    size_t step = strtoul(line, &line, 10);
    size_t length = strtoul(line, NULL, 10);
    AUTO_FREE char *bytes = allocate(length);
    if (!step || fread(bytes, 1, length, stdin) != length)
        return false;
    AUTO_MESSAGE Message message =
        message_read((Bytes){bytes, length}, strcmp(method, "-") == 0 ? NULL : method, step);
    printf("{\"verdict\": \"%s\"", verdicts[message.verdict]);
    print_text(", \"error\": ", message.error.text);
    if (message.verdict == PARSE_DONE)
        print_message(&message);
    printf("}\n");
    return true;
}

int main(void)
{
    for (char line[128]; fgets(line, sizeof line, stdin);)
        if (!answer(line))
            return 2;
    return fflush(stdout) != 0;
}
