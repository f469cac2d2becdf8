// A ClientHello names the same server however it is cut, and whatever records carry it.
#include "net/hello.h"

#include "support.h"

enum {
    RECORD_HEADER_SIZE = 5,
    MESSAGE_HEADER_SIZE = 4,
};

typedef struct {
    Parse verdict;
    ClientHello hello;
} Reading;

static Reading read_hello(Bytes input)
{
    Reading reading = {0};
    Error error = {0};
    reading.verdict = hello_parse(input, &reading.hello, &error);
    require((reading.verdict == PARSE_BAD) == (error.text[0] != '\0'));
    require(is_plain_name(reading.hello.server_name));
    return reading;
}

static bool same_readings(const Reading *left, const Reading *right)
{
    return left->verdict == right->verdict &&
           strcmp(left->hello.server_name, right->hello.server_name) == 0 &&
           left->hello.has_encrypted_hello == right->hello.has_encrypted_hello;
}

static Reading read_in_records(Bytes message, size_t most)
{
    AUTO_BUFFER Buffer records = buffer_with_maximum(MIB);
    for (size_t at = 0; at < message.length; at += most) {
        size_t length = message.length - at < most ? message.length - at : most;
        uint8_t header[] = {22, 3, 1, (uint8_t)(length >> 8), (uint8_t)length};
        buffer_add(&records, header, sizeof header);
        buffer_add(&records, message.data + at, length);
    }
    return read_hello(bytes_of(&records));
}

// Supplies the outer lengths, which most mutations would otherwise break.
static void try_as_contents(Bytes contents, size_t spread)
{
    AUTO_BUFFER Buffer message = buffer_with_maximum(16 * KIB);
    uint8_t header[] = {1, 0, (uint8_t)(contents.length >> 8), (uint8_t)contents.length};
    buffer_add(&message, header, sizeof header);
    if (!buffer_add(&message, contents.data, contents.length))
        return;
    Reading one = read_in_records(bytes_of(&message), message.length);
    Reading many = read_in_records(bytes_of(&message), message.length / spread + 1);
    require(one.verdict != PARSE_MORE && same_readings(&one, &many));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    Reading whole = read_hello((Bytes){text, size});
    Reading start = read_hello((Bytes){text, number_from(data, size, size + 1) - 1});
    require(start.verdict == PARSE_MORE || same_readings(&start, &whole));
    size_t headers = RECORD_HEADER_SIZE + MESSAGE_HEADER_SIZE;
    if (size >= headers)
        try_as_contents((Bytes){text + headers, size - headers}, number_from(data, size, 64));
    return 0;
}
