// A query's name is what its bytes spell, and no answer can be taken for a query.
#include "net/dns.h"

#include <ctype.h>

#include "support.h"

enum {
    HEADER_SIZE = 12,
    RECORD_SIZE = 16,
};

static void require_spelling(const uint8_t *data, const DnsQuery *query)
{
    const uint8_t *at = data + HEADER_SIZE;
    AUTO_STRINGS Strings labels = strings_split(query->name, ".");
    EACH (label, &labels) {
        require(*at++ == strlen(*label));
        for (const char *letter = *label; *letter; letter++)
            require(tolower(*at++) == *letter);
    }
    require(!at[0] && (at[1] << 8 | at[2]) == query->type);
    require(at + 5 == data + query->question_end);
}

static void require_answered(Bytes packet, const DnsQuery *query, Buffer *answer)
{
    dns_write_answer(packet, query, DNS_NO_ERROR, (const uint8_t[]){192, 0, 2, 1}, answer);
    require(answer->length == query->question_end + RECORD_SIZE);
    require(memcmp(answer->data + HEADER_SIZE, packet.data + HEADER_SIZE,
                   query->question_end - HEADER_SIZE) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes packet = {(const char *)data, size};
    AUTO_BUFFER Buffer answer = buffer_with_maximum(512);
    DnsQuery query;
    Error error = {0};
    if (dns_parse_query(packet, &query, &error)) {
        require(is_plain_name(query.name));
        require_spelling(data, &query);
        require_answered(packet, &query, &answer);
        packet.length = number_from(data, size, size + 1) - 1;
        require(packet.length == size || !dns_parse_query(packet, &query, &error));
    } else {
        dns_write_format_error(packet, &answer);
        require(error.text[0] && answer.length <= size);
    }
    require(!answer.length || memcmp(answer.data, data, 2) == 0);

    // Two servers must not answer each other for ever.
    AUTO_BUFFER Buffer echo = buffer_with_maximum(512);
    dns_write_format_error(bytes_of(&answer), &echo);
    require(!echo.length && !dns_parse_query(bytes_of(&answer), &query, &error));
    return 0;
}
