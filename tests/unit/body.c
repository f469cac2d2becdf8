#include "net/body.h"

#include "support.h"

#define BYTES(literal) ((Bytes){literal, sizeof(literal) - 1})
#define POST "POST / HTTP/1.1\r\nHost: a\r\n"
#define CONNECT "CONNECT a:1 HTTP/1.1\r\nHost: a\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n"

// A response to `method`, or with NULL a request.
static bool frame(const char *lines, const char *method, BodyReader *reader, Error *error)
{
    AUTO_FREE char *text = format("%s\r\n", lines);
    AUTO_HEAD HttpHead head = {0};
    size_t used;
    Parse verdict = (method ? http_parse_response : http_parse_request)((Bytes){text, strlen(text)},
                                                                        &head, &used, error);
    check(verdict == PARSE_DONE, "'%s': %s", lines, error->text);
    return method ? body_of_response(&head, method, reader, error)
                  : body_of_request(&head, reader, error);
}

TEST(finds_the_framing)
{
    static const struct {
        const char *lines;
        const char *method;
        Framing framing;
        uint64_t length;
    } cases[] = {
        {POST, NULL, BODY_NONE},
        {POST "content-length: 010\r\n", NULL, BODY_LENGTH, 10},
        {POST "Content-Length: 9223372036854775807\r\n", NULL, BODY_LENGTH, INT64_MAX},
        {POST "transfer-encoding:\tCHUNKED \r\n", NULL, BODY_CHUNKED},
        {CONNECT "Content-Length: 0\r\n", NULL, BODY_LENGTH},
        {OK, "GET", BODY_UNTIL_CLOSE},
        {OK CHUNKED, "GET", BODY_CHUNKED},
        {OK CHUNKED, "HEAD", BODY_NONE},
        {OK "Content-Length: 5\r\n", "GET", BODY_LENGTH, 5},
        {OK "Content-Length: 5\r\n", "HEAD", BODY_NONE},
        {OK "Content-Length: 5\r\n", "CONNECT", BODY_NONE},
        {"HTTP/1.1 403\r\nContent-Length: 5\r\n", "CONNECT", BODY_LENGTH, 5},
        {"HTTP/1.1 100\r\n", "POST", BODY_NONE},
        {"HTTP/1.1 204\r\nContent-Length: 0\r\n", "GET", BODY_NONE},
        {"HTTP/1.1 304\r\nContent-Length: 5\r\n", "GET", BODY_NONE},
    };
    EACH_OF (one, cases) {
        BodyReader reader = {0};
        Error error = {0};
        check(frame(one->lines, one->method, &reader, &error), "'%s': %s", one->lines, error.text);
        check(reader.framing == one->framing && reader.left == one->length, "%s", one->lines);
    }
}

TEST(refuses_ambiguous_framing)
{
    static const struct {
        const char *lines;
        const char *reason;
        const char *method;
    } cases[] = {
        {POST "Content-Length: 5\r\n" CHUNKED, "both"},
        {POST CHUNKED "Content-Length: 0\r\n", "both"},
        {POST "Content-Length: 5\r\ncontent-length: 5\r\n", "repeated"},
        {POST "Content-Length: 5, 5\r\n", "not a number"},
        {POST "Content-Length: +5\r\n", "not a number"},
        {POST "Content-Length: -1\r\n", "not a number"},
        {POST "Content-Length: 0x5\r\n", "not a number"},
        {POST "Content-Length:\r\n", "not a number"},
        {POST "Content-Length: 9223372036854775808\r\n", "too large"},
        {POST "Content-Length: 18446744073709551621\r\n", "too large"},
        {POST CHUNKED CHUNKED, "not just chunked"},
        {POST "Transfer-Encoding: gzip, chunked\r\n", "not just chunked"},
        {POST "Transfer-Encoding: chunked,\r\n", "not just chunked"},
        {POST "Transfer-Encoding: \"chunked\"\r\n", "not just chunked"},
        {POST "Transfer-Encoding: chunked\xa0\r\n", "not just chunked"},
        {POST "Transfer-Encoding: identity\r\n", "not just chunked"},
        {POST "Transfer-Encoding:\r\n", "not just chunked"},
        {"POST / HTTP/1.0\r\n" CHUNKED, "HTTP/1.0"},
        {POST "Content_Length: 5\r\n", "underscore"},
        {POST "transfer_encoding: chunked\r\n", "underscore"},
        {CONNECT "Content-Length: 1\r\n", "CONNECT"},
        {CONNECT CHUNKED, "CONNECT"},
        {OK CHUNKED "Content-Length: 5\r\n", "both", "HEAD"},
        {"HTTP/1.1 204\r\nContent-Length: 1\r\n", "rules out", "GET"},
        {"HTTP/1.1 101\r\nContent-Length: 1\r\n", "rules out", "GET"},
    };
    EACH_OF (one, cases) {
        BodyReader reader = {.left = 77};
        Error error = {0};
        check(!frame(one->lines, one->method, &reader, &error) && reader.left == 77 &&
                  strstr(error.text, one->reason),
              "'%s' gave '%s'", one->lines, error.text);
    }
}

typedef struct {
    Parse verdict;
    size_t used;
    Error error;
} Outcome;

static Outcome read_in_steps(BodyReader *reader, Bytes input, size_t step, Buffer *content)
{
    Outcome outcome = {PARSE_MORE};
    while (outcome.verdict == PARSE_MORE && outcome.used < input.length) {
        size_t left = input.length - outcome.used, used;
        Bytes offered = {input.data + outcome.used, left < step ? left : step}, piece;
        outcome.verdict = body_read(reader, offered, &used, &piece, &outcome.error);
        assert_true(used <= offered.length && (used || outcome.verdict != PARSE_MORE));
        buffer_add(content, piece.data, piece.length);
        outcome.used += used;
    }
    return outcome;
}

static const size_t steps[] = {1, 2, 7, SIZE_MAX};

static void assert_read(BodyReader fresh, const char *body, const char *expected)
{
    AUTO_FREE char *input = format("%sGET", body);
    EACH_OF (step, steps) {
        BodyReader reader = fresh;
        AUTO_BUFFER Buffer content = buffer_with_maximum(MIB);
        Outcome outcome = read_in_steps(&reader, (Bytes){input, strlen(input)}, *step, &content);
        check(outcome.verdict == PARSE_DONE && outcome.used == strlen(body), "'%.60s': %s", body,
              outcome.error.text);
        assert_text(buffer_text(&content), expected);
    }
}

static void assert_chunks_refused(Bytes input, const char *reason)
{
    EACH_OF (step, steps) {
        BodyReader reader = {BODY_CHUNKED};
        AUTO_BUFFER Buffer content = buffer_with_maximum(MIB);
        Outcome outcome = read_in_steps(&reader, input, *step, &content);
        check(outcome.verdict == PARSE_BAD && strstr(outcome.error.text, reason),
              "'%.60s' gave '%s'", input.data, outcome.error.text);
        outcome = read_in_steps(&reader, BYTES("0\r\n\r\n"), *step, &content);
        assert_int_equal(outcome.verdict, PARSE_BAD);
    }
}

TEST(reads_no_further_than_the_body)
{
    static const struct {
        BodyReader reader;
        const char *body;
        const char *content;
    } cases[] = {
        {{BODY_NONE}, "", ""},
        {{BODY_LENGTH, 0}, "", ""},
        {{BODY_LENGTH, 5}, "0\r\n\r\n", "0\r\n\r\n"},
        {{BODY_CHUNKED}, "0\r\n\r\n", ""},
        {{BODY_CHUNKED}, "5\r\n0\r\n\r\n\r\nA\r\n0123456789\r\n0\r\n\r\n", "0\r\n\r\n0123456789"},
        {{BODY_CHUNKED}, "0000000000000001 \t\r\nx\r\n00\r\n\r\n", "x"},
        {{BODY_CHUNKED}, "1;a; b=c;d=\"; \\\"\";e\r\nx\r\n0;f\r\n\r\n", "x"},
        {{BODY_CHUNKED}, "0\r\nA: 1\r\nContent-Lengthy: 2\r\nTransfer:\r\n\r\n", ""},
    };
    EACH_OF (one, cases)
        assert_read(one->reader, one->body, one->content);
}

TEST(waits_for_the_rest)
{
    static const struct {
        BodyReader reader;
        Bytes input;
    } cases[] = {
        {{BODY_UNTIL_CLOSE}, BYTES("abc")},
        {{BODY_LENGTH, 4}, BYTES("abc")},
        {{BODY_CHUNKED}, BYTES("7fffffffffffffff\r\nabc")},
        {{BODY_CHUNKED}, BYTES("3\r\nabc\r\n0\r\n\r")},
    };
    EACH_OF (one, cases) {
        BodyReader reader = one->reader;
        AUTO_BUFFER Buffer content = buffer_with_maximum(KIB);
        assert_int_equal(read_in_steps(&reader, one->input, 2, &content).verdict, PARSE_MORE);
        assert_text(buffer_text(&content), "abc");
    }
}

TEST(refuses_ambiguous_chunks)
{
    static const struct {
        Bytes input;
        const char *reason;
    } cases[] = {
        {BYTES("\r\n"), "size is malformed"},
        {BYTES(" 1\r\n"), "size is malformed"},
        {BYTES("-1\r\n"), "size is malformed"},
        {BYTES("0x1\r\n"), "size is malformed"},
        {BYTES("1_0\r\n"), "size is malformed"},
        {BYTES("1 0\r\n"), "size is malformed"},
        {BYTES("1 ;a\r\n"), "size is malformed"},
        {BYTES("1\0\r\n"), "size is malformed"},
        {BYTES("1\nx"), "size is malformed"},
        {BYTES("1\rx"), "size is malformed"},
        {BYTES("8000000000000000\r\n"), "too large"},
        {BYTES("00000000000000001\r\n"), "too large"},
        {BYTES("1;\r\n"), "extension"},
        {BYTES("1;a\nx\r\n"), "extension"},
        {BYTES("1;a=\r\n"), "extension"},
        {BYTES("1;a=\"\r\nx\"\r\n"), "extension"},
        {BYTES("1;a=\"\\\n\"\r\n"), "extension"},
        {BYTES("1;a=\"b\"c\r\n"), "extension"},
        {BYTES("1\r\nxy\r\n"), "does not end"},
        {BYTES("1\r\nx\n0\r\n"), "does not end"},
        {BYTES("1\r\nx\r0\r\n"), "does not end"},
        {BYTES("0\r\n\n"), "trailer"},
        {BYTES("0\r\n\rx"), "trailer"},
        {BYTES("0\r\nGET / HTTP/1.1\r\n"), "trailer"},
        {BYTES("0\r\nA: 1\r\n 2\r\n"), "trailer"},
        {BYTES("0\r\nA: 1\n\r\n"), "trailer"},
        {BYTES("0\r\nA: \0\r\n"), "trailer"},
        {BYTES("0\r\nContent-Length: 5\r\n"), "trailer"},
        {BYTES("0\r\nA: 1\r\nTRANSFER-ENCODING: chunked\r\n"), "trailer"},
    };
    EACH_OF (one, cases)
        assert_chunks_refused(one->input, one->reason);
}

TEST(limits_a_line)
{
    int room = (int)(4 * KIB - strlen("0;\r\n"));
    AUTO_FREE char *longest = format("0;%0*d\r\n\r\n", room, 0);
    assert_read((BodyReader){BODY_CHUNKED}, longest, "");
    AUTO_FREE char *longer = format("0;%0*d\r\n\r\n", room + 1, 0);
    assert_chunks_refused((Bytes){longer, strlen(longer)}, "too long");
}

TEST(limits_overhead_that_content_does_not_make_up_for)
{
    AUTO_BUFFER Buffer body = buffer_with_maximum(MIB);
    AUTO_BUFFER Buffer content = buffer_with_maximum(MIB);
    for (int i = 0; i < 32; i++) {
        buffer_format(&body, "400;%01023d\r\n%01024d\r\n", 0, i);
        buffer_format(&content, "%01024d", i);
    }
    buffer_add_text(&body, "0\r\n");
    for (int i = 0; i < 16; i++)
        buffer_format(&body, "A:%01022d\r\n", 0);
    AUTO_FREE char *most = format("%s\r\n", body.data);
    assert_read((BodyReader){BODY_CHUNKED}, most, content.data);
    buffer_add_text(&body, "A");
    assert_chunks_refused((Bytes){body.data, body.length}, "outweigh");
}

TEST(writes_what_it_reads)
{
    static const char *const expected[] = {
        [BODY_NONE] = "",
        [BODY_LENGTH] = "abcdefghijklmnopqrstuvwxyz!",
        [BODY_CHUNKED] = "1a\r\nabcdefghijklmnopqrstuvwxyz\r\n1\r\n!\r\n0\r\n\r\n",
        [BODY_UNTIL_CLOSE] = "abcdefghijklmnopqrstuvwxyz!",
    };
    static const Bytes pieces[] = {BYTES("abcdefghijklmnopqrstuvwxyz"), BYTES(""), BYTES("!")};
    for (Framing framing = BODY_NONE; framing <= BODY_UNTIL_CLOSE; framing++) {
        AUTO_BUFFER Buffer out = buffer_with_maximum(KIB);
        EACH_OF (piece, pieces)
            body_write(framing, *piece, &out);
        body_write_end(framing, &out);
        assert_text(buffer_text(&out), expected[framing]);
    }
    assert_read((BodyReader){BODY_CHUNKED}, expected[BODY_CHUNKED], expected[BODY_LENGTH]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_framing),
        cmocka_unit_test(refuses_ambiguous_framing),
        cmocka_unit_test(reads_no_further_than_the_body),
        cmocka_unit_test(waits_for_the_rest),
        cmocka_unit_test(refuses_ambiguous_chunks),
        cmocka_unit_test(limits_a_line),
        cmocka_unit_test(limits_overhead_that_content_does_not_make_up_for),
        cmocka_unit_test(writes_what_it_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
