// Finds IP addresses. Those that name no machine, such as loopback and masks, are left alone.
#include <arpa/inet.h>
#include <string.h>

#include "pii/recognisers.h"

static bool is_dotted_byte(uint8_t byte)
{
    return is_digit(byte) || byte == '.';
}

static bool is_ipv6_byte(uint8_t byte)
{
    return is_dotted_byte(byte) || byte == ':' || (uint8_t)((byte | 0x20) - 'a') < 6;
}

// The end of the address at `start`, or 0.
static size_t read_address(const View *view, size_t start, int family, uint8_t *address)
{
    char text[INET6_ADDRSTRLEN + 1] = "";
    size_t length =
        run_from(view, start, family == AF_INET ? is_dotted_byte : is_ipv6_byte, sizeof text - 1);
    memcpy(text, view->bytes + start, length);
    while (length > 1 &&
           (text[length - 1] == '.' || (text[length - 1] == ':' && text[length - 2] != ':')))
        text[--length] = 0;
    uint8_t after = peek(view, start + length);
    if (is_alnum(after) || after == '_' || inet_pton(family, text, address) != 1)
        return 0;
    return start + length;
}

static bool is_version(const Words *words, const Word *word, size_t end)
{
    const View *view = &words->view;
    if (has(word - 1, VERSION_CUE) ||
        (has(word - 2, VERSION_CUE) && has(word - 1, GRAMMAR | SERIAL_CUE)))
        return true;
    // As in lib-1.2.3.4, Agent/1.2.3.4, lib==1.2.3.4 and 1.2.3.4-beta.
    return ((word->gap == GAP_HYPHEN || word->gap == GAP_SLASH) && has(word - 1, CAPITALISED) &&
            word[-1].end + 1 == word->start) ||
           (word->gap == GAP_HYPHEN && has(word - 1, LETTERS)) ||
           (peek(view, word->start - 1) == '=' && is_one_of(peek(view, word->start - 2), "=<>~")) ||
           (is_one_of(peek(view, end), "-+") && is_letter(peek(view, end + 1)));
}

static void try_ipv4(Reading *reading, Word *word)
{
    uint8_t address[4];
    if (word->gap == GAP_DOT && has(word - 1, HAS_DIGIT))
        return;
    size_t end = read_address(&reading->words.view, word->start, AF_INET, address);
    if (end && address[0] != 0 && address[0] != 127 && address[0] != 255 &&
        !is_version(&reading->words, word, end))
        claim(reading, word, (PiiSpan){PII_IP, "ipv4", "pattern", word->start, end});
}

// Addresses in use have three or four digits in their first group, unlike a[1::2] and Face::add.
static void try_ipv6(Reading *reading, Word *word)
{
    uint8_t address[16];
    if (word->gap == GAP_COLON && has(word - 1, HAS_DIGIT) && length_of(word - 1) <= 4 &&
        !is_among(&reading->words, word - 1, " ipv6 ip6 "))
        return;
    size_t end = read_address(&reading->words.view, word->start, AF_INET6, address);
    bool is_long = word + 3 < reading->words.end && word[3].end <= end;
    if (end && (is_long || (has(word, HAS_DIGIT) && length_of(word) == 4 && word[1].end <= end)))
        claim(reading, word, (PiiSpan){PII_IP, "ipv6", "pattern", word->start, end});
}

void find_ip_addresses(Reading *reading)
{
    for (Word *word = reading->words.first; word < reading->words.end; word++) {
        if (word[1].gap == GAP_COLON && length_of(word) <= 4)
            try_ipv6(reading, word);
        else if (has(word, NUMBER) && word[1].gap == GAP_DOT && word[3].gap == GAP_DOT)
            try_ipv4(reading, word);
    }
}
