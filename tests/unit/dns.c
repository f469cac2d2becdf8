#include "net/dns.h"

#include "support.h"

#define BYTES(literal) ((Bytes){literal, sizeof(literal) - 1})
#define ONE_QUESTION "\0\1\0\0\0\0\0\0"
#define HEADER "id\1\0" ONE_QUESTION
#define HEADER_BEFORE_OPT "id\1\0\0\1\0\0\0\0\0\1"
#define A_IN "\0\1\0\1"
#define QUESTION "\3aPi\7Example\0" A_IN
#define OPT_START "\0\0\x29\4\0\0\0\0\0"

// Parses a copy of the exact size, so that ASan sees a read past the end.
static bool parse_copy(Bytes packet, DnsQuery *query, Error *error)
{
    AUTO_FREE char *copy = memcpy(allocate(packet.length), packet.data, packet.length);
    return dns_parse_query((Bytes){copy, packet.length}, query, error);
}

static void assert_written(const Buffer *out, Bytes expected)
{
    assert_int_equal(out->length, expected.length);
    assert_memory_equal(buffer_text(out), expected.data, expected.length);
}

TEST(reads_only_a_whole_query)
{
    static const struct {
        Bytes packet;
        DnsQuery query;
    } cases[] = {
        {BYTES(HEADER QUESTION), {"api.example", DNS_TYPE_A, 29}},
        {BYTES(HEADER "\4_a-9\0\1\2\0\1"), {"_a-9", 258, 22}},
        {BYTES(HEADER "\0" A_IN), {"", DNS_TYPE_A, 17}},
        {BYTES("id\0\x30" ONE_QUESTION QUESTION), {"api.example", DNS_TYPE_A, 29}}, // AD and CD
        {BYTES(HEADER_BEFORE_OPT QUESTION OPT_START "\0\0"), {"api.example", DNS_TYPE_A, 29}},
        {BYTES(HEADER_BEFORE_OPT "\0" A_IN OPT_START "\0\4\0\3\0\0"), {"", DNS_TYPE_A, 17}},
    };
    EACH_OF (one, cases) {
        DnsQuery query = {0};
        Error error = {0};
        for (size_t cut = 0; cut < one->packet.length; cut++)
            check(!parse_copy((Bytes){one->packet.data, cut}, &query, &error), "case %td, cut %zu",
                  one - cases, cut);
        check(parse_copy(one->packet, &query, &error), "case %td: %s", one - cases, error.text);
        assert_text(query.name, one->query.name);
        assert_int_equal(query.type, one->query.type);
        assert_int_equal(query.question_end, one->query.question_end);
    }
}

TEST(refuses_anything_else)
{
    static const struct {
        Bytes packet;
        const char *reason;
    } cases[] = {
        {BYTES("id\x81\0" ONE_QUESTION QUESTION), "standard query"},
        {BYTES("id\x28\0" ONE_QUESTION QUESTION), "standard query"},
        {BYTES("id\2\0" ONE_QUESTION QUESTION), "standard query"},
        {BYTES("id\1\0\0\0\0\0\0\0\0\0"), "one question"},
        {BYTES("id\1\0\0\2\0\0\0\0\0\0" QUESTION QUESTION), "one question"},
        {BYTES("id\1\0\0\1\0\1\0\0\0\0" QUESTION), "one question"},
        {BYTES("id\1\0\0\1\0\0\0\1\0\0" QUESTION), "one question"},
        {BYTES("id\1\0\0\1\0\0\0\0\0\2" QUESTION), "one question"},
        {BYTES(HEADER "\xc0\x0c" A_IN), "compressed"},
        {BYTES(HEADER "\3a.b\0" A_IN), "character"},
        {BYTES(HEADER "\3a\0b\0" A_IN), "character"},
        {BYTES(HEADER "\1*\0" A_IN), "character"},
        {BYTES(HEADER "\1\xe9\0" A_IN), "character"},
        {BYTES(HEADER "\1a\0\0\1\0\3"), "class"},
        {BYTES(HEADER QUESTION "\0"), "bytes follow"},
        {BYTES(HEADER_BEFORE_OPT QUESTION OPT_START "\0\0x"), "OPT"},
        {BYTES(HEADER_BEFORE_OPT QUESTION "\0\0\x10\4\0\0\0\0\0\0\0"), "OPT"},
        {BYTES(HEADER_BEFORE_OPT QUESTION "\1\0\x29\4\0\0\0\0\0\0\0"), "OPT"},
    };
    EACH_OF (one, cases) {
        DnsQuery query = {"untouched"};
        Error error = {0};
        check(!parse_copy(one->packet, &query, &error) && strstr(error.text, one->reason),
              "case %td gave '%s'", one - cases, error.text);
        assert_text(query.name, "untouched");
    }
}

TEST(limits_labels_and_names)
{
    static const struct {
        int labels[6];
        size_t name_length; // 0 if it is refused
    } cases[] = {
        {{63}, 63},
        {{64}, 0},
        {{63, 63, 63, 61}, DNS_LONGEST_NAME},
        {{63, 63, 63, 62}, 0},
        {{63, 63, 63, 61, 1}, 0},
    };
    EACH_OF (one, cases) {
        AUTO_BUFFER Buffer packet = buffer_of(HEADER, sizeof HEADER - 1);
        for (const int *length = one->labels; *length; length++)
            buffer_format(&packet, "%c%0*d", *length, *length, 0);
        buffer_add(&packet, "\0" A_IN, 5);
        DnsQuery query = {0};
        Error error = {0};
        if (!parse_copy((Bytes){packet.data, packet.length}, &query, &error))
            assert_contains(error.text, "too long");
        assert_int_equal(strlen(query.name), one->name_length);
    }
}

TEST(answers_in_the_spelling_of_the_question)
{
    static const uint8_t address[] = {192, 0, 2, 1};
    static const struct {
        DnsCode code;
        const uint8_t *ipv4;
        Bytes answer;
    } cases[] = {
        {DNS_NO_ERROR, address,
         BYTES("id\x85\x80\0\1\0\1\0\0\0\0" QUESTION "\xc0\x0c" A_IN "\0\0\0\x3c\0\4\xc0\0\2\1")},
        {DNS_NO_ERROR, NULL, BYTES("id\x85\x80" ONE_QUESTION QUESTION)},
        {DNS_NO_SUCH_NAME, NULL, BYTES("id\x85\x83" ONE_QUESTION QUESTION)},
        {DNS_REFUSED, NULL, BYTES("id\x85\x85" ONE_QUESTION QUESTION)},
    };
    Bytes packet = BYTES(HEADER_BEFORE_OPT QUESTION OPT_START "\0\0");
    DnsQuery query;
    Error error;
    assert_true(parse_copy(packet, &query, &error));
    EACH_OF (one, cases) {
        AUTO_BUFFER Buffer out = buffer_with_maximum(512);
        dns_write_answer(packet, &query, one->code, one->ipv4, &out);
        assert_written(&out, one->answer);
    }
}

TEST(reports_a_format_error_only_to_a_query)
{
    static const Bytes cases[][2] = {
        {BYTES(HEADER), BYTES("id\x85\x81\0\0\0\0\0\0\0\0")},
        {BYTES("id\x28\x0f" ONE_QUESTION QUESTION), BYTES("id\xac\x81\0\0\0\0\0\0\0\0")},
        {BYTES("id\x80\0" ONE_QUESTION QUESTION), BYTES("")},
        {BYTES("id\1\0\0\1\0\0\0\0\0"), BYTES("")},
    };
    EACH_OF (pair, cases) {
        AUTO_BUFFER Buffer out = buffer_with_maximum(512);
        dns_write_format_error((*pair)[0], &out);
        assert_written(&out, (*pair)[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_only_a_whole_query),
        cmocka_unit_test(refuses_anything_else),
        cmocka_unit_test(limits_labels_and_names),
        cmocka_unit_test(answers_in_the_spelling_of_the_question),
        cmocka_unit_test(reports_a_format_error_only_to_a_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
