// RFC 1035, as far as a stub resolver needs it. No compression pointer is ever followed.
#include "net/dns.h"

#include <ctype.h>
#include <string.h>

// Offsets and sizes.
enum {
    AT_FLAGS = 2,
    AT_QUESTIONS = 4,
    AT_ANSWERS = 6,
    AT_AUTHORITIES = 8,
    AT_ADDITIONALS = 10,
    HEADER_SIZE = 12,
    TYPE_AND_CLASS_SIZE = 4,
    OPT_SIZE = 11,
    IPV4_SIZE = 4,
    LONGEST_LABEL = 63,
};

enum {
    FLAG_RESPONSE = 0x8000,
    FLAG_OPCODE = 0x7800,
    FLAG_AUTHORITATIVE = 0x0400,
    FLAG_TRUNCATED = 0x0200,
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,
};

enum {
    TYPE_OPT = 41,
    CLASS_IN = 1,
    POINTER = 0xc000,
    TTL_SECONDS = 60,
};

static uint16_t word_at(Bytes packet, size_t at)
{
    return (uint16_t)((uint8_t)packet.data[at] << 8 | (uint8_t)packet.data[at + 1]);
}

static bool check_header(Bytes packet, Error *error)
{
    if (packet.length < HEADER_SIZE)
        return fail(error, "the packet is shorter than a DNS header");
    if (word_at(packet, AT_FLAGS) & (FLAG_RESPONSE | FLAG_OPCODE | FLAG_TRUNCATED))
        return fail(error, "the packet is not a standard query");
    if (word_at(packet, AT_QUESTIONS) != 1 || word_at(packet, AT_ANSWERS) ||
        word_at(packet, AT_AUTHORITIES) || word_at(packet, AT_ADDITIONALS) > 1)
        return fail(error, "the query is not just one question");
    return true;
}

static bool add_label(Bytes label, char *name, Error *error)
{
    size_t length = strlen(name);
    if (length)
        name[length++] = '.';
    if (length + label.length > DNS_LONGEST_NAME)
        return fail(error, "the name is too long");
    for (size_t i = 0; i < label.length; i++) {
        unsigned char byte = (unsigned char)label.data[i];
        if (byte > 0x7f || !(isalnum(byte) || byte == '-' || byte == '_'))
            return fail(error, "the name holds a character that no host name has");
        name[length++] = (char)byte;
    }
    return true;
}

// `name` starts as all zeros.
static bool read_name(Bytes packet, size_t *at, char *name, Error *error)
{
    while (*at < packet.length) {
        size_t length = (uint8_t)packet.data[(*at)++];
        if (!length)
            return true;
        if (length > LONGEST_LABEL)
            return fail(error, "the name is compressed, or a label is too long");
        if (length > packet.length - *at)
            break;
        if (!add_label((Bytes){packet.data + *at, length}, name, error))
            return false;
        *at += length;
    }
    return fail(error, "the name is cut short");
}

// The options go unread: an answer with no OPT record says that none was understood.
static bool check_rest(Bytes packet, size_t at, Error *error)
{
    size_t left = packet.length - at;
    if (!word_at(packet, AT_ADDITIONALS))
        return !left || fail(error, "bytes follow the question");
    if (left < OPT_SIZE || packet.data[at] || word_at(packet, at + 1) != TYPE_OPT ||
        word_at(packet, at + OPT_SIZE - 2) != left - OPT_SIZE)
        return fail(error, "what follows the question is not one OPT record");
    return true;
}

bool dns_parse_query(Bytes packet, DnsQuery *query, Error *error)
{
    DnsQuery found = {0};
    size_t at = HEADER_SIZE;
    if (!check_header(packet, error) || !read_name(packet, &at, found.spelling, error))
        return false;
    for (size_t i = 0; found.spelling[i]; i++)
        found.name[i] = (char)tolower((unsigned char)found.spelling[i]);
    if (packet.length - at < TYPE_AND_CLASS_SIZE)
        return fail(error, "the question is cut short");
    if (word_at(packet, at + 2) != CLASS_IN)
        return fail(error, "the question's class is not IN");
    found.type = word_at(packet, at);
    found.question_end = at + TYPE_AND_CLASS_SIZE;
    if (!check_rest(packet, found.question_end, error))
        return false;
    *query = found;
    return true;
}

static void write_word(unsigned word, Buffer *out)
{
    buffer_add(out, (uint8_t[]){(uint8_t)(word >> 8), (uint8_t)word}, 2);
}

// glibc and Go take an empty answer with neither AA nor RA for a referral, and go on asking.
static void write_header(Bytes packet, DnsCode code, bool has_question, bool has_answer,
                         Buffer *out)
{
    unsigned repeated = word_at(packet, AT_FLAGS) & (FLAG_OPCODE | FLAG_RECURSION_DESIRED);
    buffer_add(out, packet.data, AT_FLAGS);
    write_word(FLAG_RESPONSE | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE | repeated | code,
               out);
    write_word(has_question, out);
    write_word(has_answer, out);
    write_word(0, out);
    write_word(0, out);
}

static void write_address_record(const uint8_t *ipv4, Buffer *out)
{
    write_word(POINTER | HEADER_SIZE, out); // to the question's name
    write_word(DNS_TYPE_A, out);
    write_word(CLASS_IN, out);
    write_word(TTL_SECONDS >> 16, out);
    write_word(TTL_SECONDS, out);
    write_word(IPV4_SIZE, out);
    buffer_add(out, ipv4, IPV4_SIZE);
}

void dns_write_answer(Bytes packet, const DnsQuery *query, DnsCode code, const uint8_t *ipv4,
                      Buffer *out)
{
    write_header(packet, code, true, ipv4 != NULL, out);
    buffer_add(out, packet.data + HEADER_SIZE, query->question_end - HEADER_SIZE);
    if (ipv4)
        write_address_record(ipv4, out);
}

void dns_write_format_error(Bytes packet, Buffer *out)
{
    if (packet.length >= HEADER_SIZE && !(word_at(packet, AT_FLAGS) & FLAG_RESPONSE))
        write_header(packet, DNS_FORMAT_ERROR, false, false, out);
}
