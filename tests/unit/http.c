#include "net/http.h"

#include "support.h"

#define BYTES(literal) ((Bytes){literal, sizeof(literal) - 1})
#define START "GET / HTTP/1.1\r\nHost: a\r\n"

typedef Parse Parser(Bytes, HttpHead *, size_t *, Error *);

// Parses a copy of the exact size, so that ASan sees a read past the end.
static Parse parse_copy(Parser *parse, Bytes input, HttpHead *head, size_t *used, Error *error)
{
    AUTO_FREE char *copy = memcpy(allocate(input.length), input.data, input.length);
    return parse((Bytes){copy, input.length}, head, used, error);
}

static Parse verdict_on(Parser *parse, Bytes input, Error *error)
{
    AUTO_HEAD HttpHead head = {0};
    size_t used = 0;
    Parse verdict = parse_copy(parse, input, &head, &used, error);
    check(verdict == PARSE_DONE || (!used && !head.method && !head.fields.count),
          "outputs were set for '%.*s'", (int)input.length, input.data);
    return verdict;
}

static HttpHead head_of(const char *text)
{
    Parser *parse = strncmp(text, "HTTP/", 5) == 0 ? http_parse_response : http_parse_request;
    AUTO_FREE char *followed = format("%s\n\nmore", text);
    HttpHead head = {0};
    Error error = {0};
    size_t used = 0;
    for (size_t cut = 0; cut < strlen(text); cut++)
        check(verdict_on(parse, (Bytes){text, cut}, &error) == PARSE_MORE, "%zu of '%s': %s", cut,
              text, error.text);
    assert_int_equal(verdict_on(parse, (Bytes){text, strlen(text)}, &error), PARSE_DONE);
    parse_copy(parse, (Bytes){followed, strlen(followed)}, &head, &used, &error);
    check(used == strlen(text), "took %zu of '%s'", used, text);
    return head;
}

static char *written(const HttpHead *head)
{
    Buffer out = buffer_with_maximum(MIB);
    http_write_head(head, &out);
    return buffer_take(&out);
}

TEST(reads_the_parts)
{
    AUTO_HEAD HttpHead request = head_of("PUT /a?b HTTP/1.0\r\nX-y: \t1  2 \r\n\r\n");
    assert_text(request.method, "PUT");
    assert_text(request.target, "/a?b");
    assert_int_equal(request.minor, 0);
    assert_text(http_get(&request, "x-Y"), "1  2");
    AUTO_HEAD HttpHead response = head_of("HTTP/1.1 404 Not here\r\n\r\n");
    assert_null(response.method);
    assert_int_equal(response.status, 404);
    assert_text(response.reason, "Not here");
    assert_int_equal(response.minor, 1);
    replace_text(&response.reason, NULL);
    assert_owned(written(&response), "HTTP/1.1 404 Not Found\r\n\r\n");
}

TEST(writes_heads_anew)
{
    static const struct {
        const char *text;
        const char *anew; // NULL if it is the same
    } cases[] = {
        {START "x-A: \x80\xff\r\nx-a: 2\r\n\r\n"},
        {"OPTIONS * HTTP/1.0\r\n\r\n"},
        {"CONNECT [::1]:443 HTTP/1.1\r\nHost: [::1]:443\r\n\r\n"},
        {"GET http://a:80 HTTP/1.0\r\n\r\n"},
        {"GET https://a?@b HTTP/1.0\r\n\r\n"},
        {"HTTP/1.0 999 \r\nHost: a b\r\nHost: c\r\n\r\n"},
        {"HTTP/1.1 100\r\n\r\n", "HTTP/1.1 100 \r\n\r\n"},
        {"\r\n\r\n\r\n\r\n" START "\r\n", START "\r\n"},
        {START "A:1\r\nB:\t 2\t\r\nC:\r\n\r\n", START "A: 1\r\nB: 2\r\nC: \r\n\r\n"},
        {START "content-length: 010\r\nA: 01\r\n\r\n", START "content-length: 10\r\nA: 01\r\n\r\n"},
        {START "Content-Length: 00\r\n\r\n", START "Content-Length: 0\r\n\r\n"},
    };
    EACH_OF (one, cases) {
        const char *anew = one->anew ? one->anew : one->text;
        AUTO_HEAD HttpHead head = head_of(one->text);
        assert_owned(written(&head), anew);
        AUTO_HEAD HttpHead again = head_of(anew);
        assert_owned(written(&again), anew);
    }
}

typedef struct {
    Bytes input;
    const char *reason;
} Refusal;

// No start of the input is taken for a head, and no further byte undoes a refusal.
static void assert_refused(Parser *parse, const Refusal *refusal)
{
    Error error = {0};
    Parse verdict = PARSE_MORE;
    for (size_t cut = 0; cut <= refusal->input.length; cut++) {
        Parse next = verdict_on(parse, (Bytes){refusal->input.data, cut}, &error);
        check(next == verdict || next == PARSE_BAD, "%zu of '%s'", cut, refusal->input.data);
        verdict = next;
    }
    check(verdict == PARSE_BAD && strstr(error.text, refusal->reason), "'%s' gave '%s'",
          refusal->input.data, error.text);
}

TEST(refuses_ambiguous_requests)
{
    static const Refusal cases[] = {
        {BYTES("\x16"), "method"},
        {BYTES(" GET / HTTP/1.0\r\n\r\n"), "method"},
        {BYTES("GET\t/ HTTP/1.0\r\n\r\n"), "method"},
        {BYTES("\r\n\r\n\r\n\r\n\r\n" START "\r\n"), "empty lines"},
        {BYTES("GET  / HTTP/1.0\r\n\r\n"), "target is malformed"},
        {BYTES("GET /#a HTTP/1.0\r\n\r\n"), "target is malformed"},
        {BYTES("GET /\0 HTTP/1.0\r\n\r\n"), "target is malformed"},
        {BYTES("GET /\x85 HTTP/1.0\r\n\r\n"), "target is malformed"},
        {BYTES("GET /\r\n\r\n"), "target is malformed"},
        {BYTES("GET * HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET @b/ HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET a:80 HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET ://a/ HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET http:///a HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET http://a@b/ HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET http://a\\b/ HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("CONNECT a:443/ HTTP/1.0\r\n\r\n"), "no form"},
        {BYTES("GET / http/1.1\r\n\r\n"), "version is not"},
        {BYTES("GET / HTTP/1.2\r\n\r\n"), "version is not"},
        {BYTES("GET / HTTP/2.0\r\n\r\n"), "version is not"},
        {BYTES("GET / HTTP/1.10\r\n\r\n"), "goes on"},
        {BYTES("GET / HTTP/1.0\n\n"), "LF with no CR"},
        {BYTES(START "\n"), "LF with no CR"},
        {BYTES(START "A: 1\nContent-Length: 5\r\n\r\n"), "LF with no CR"},
        {BYTES(START "A: 1\rContent-Length: 5\r\n\r\n"), "CR has no LF"},
        {BYTES(START "Transfer-Encoding:\r\n chunked\r\n\r\n"), "folded"},
        {BYTES("GET / HTTP/1.0\r\n\tA: 1\r\n\r\n"), "folded"},
        {BYTES(START "Transfer-Encoding : chunked\r\n\r\n"), "name"},
        {BYTES(START "Transfer-Encoding\xa0: chunked\r\n\r\n"), "name"},
        {BYTES(START "Content-Length\0: 5\r\n\r\n"), "name"},
        {BYTES(START ": 1\r\n\r\n"), "name"},
        {BYTES(START "A\r\n\r\n"), "name"},
        {BYTES(START "Transfer-Encoding:\vchunked\r\n\r\n"), "control"},
        {BYTES(START "A: 1\0\r\n\r\n"), "control"},
        {BYTES(START "A: \x7f\r\n\r\n"), "control"},
        {BYTES("GET / HTTP/1.1\r\n\r\n"), "no Host"},
        {BYTES(START "hOST: a\r\n\r\n"), "more than one Host"},
        {BYTES("GET / HTTP/1.1\r\nHost: a,b\r\n\r\n"), "not just a host"},
        {BYTES("GET / HTTP/1.1\r\nHost: a b\r\n\r\n"), "not just a host"},
        {BYTES("GET / HTTP/1.1\r\nHost: a@b\r\n\r\n"), "not just a host"},
        {BYTES("GET / HTTP/1.1\r\nHost: %61\r\n\r\n"), "not just a host"},
    };
    EACH_OF (one, cases)
        assert_refused(http_parse_request, one);
}

TEST(refuses_ambiguous_responses)
{
    static const Refusal cases[] = {
        {BYTES("\r\nHTTP/1.1 200 OK\r\n\r\n"), "version is not"},
        {BYTES("HTTP/1.1200 OK\r\n\r\n"), "no space"},
        {BYTES("HTTP/1.1  200 OK\r\n\r\n"), "100 to 999"},
        {BYTES("HTTP/1.1 099 OK\r\n\r\n"), "100 to 999"},
        {BYTES("HTTP/1.1 20 OK\r\n\r\n"), "100 to 999"},
        {BYTES("HTTP/1.1 2000 OK\r\n\r\n"), "status line"},
        {BYTES("HTTP/1.1 200 O\0K\r\n\r\n"), "status line"},
        {BYTES("HTTP/1.1 200 OK\nA: 1\r\n\r\n"), "LF with no CR"},
        {BYTES("HTTP/1.1 200 OK\r\nA: 1\r\n 2\r\n\r\n"), "folded"},
    };
    EACH_OF (one, cases)
        assert_refused(http_parse_response, one);
}

static Parse verdict_on_owned(char *text, Error *error)
{
    AUTO_FREE char *owned = text;
    return verdict_on(http_parse_request, (Bytes){owned, strlen(owned)}, error);
}

TEST(limits_the_size)
{
    int room = (int)(HTTP_LARGEST_HEAD - strlen(START "A: \r\n\r\n"));
    Error error = {0};
    assert_int_equal(verdict_on_owned(format(START "A: %0*d\r\n\r\nbody", room, 0), &error),
                     PARSE_DONE);
    assert_int_equal(verdict_on_owned(format(START "A: %0*d\r\n\r", room, 0), &error), PARSE_MORE);
    assert_int_equal(verdict_on_owned(format(START "A: %0*d\r\n\r\n", room + 1, 0), &error),
                     PARSE_BAD);
    assert_contains(error.text, "larger than 64 KiB");
}

TEST(limits_the_fields)
{
    AUTO_BUFFER Buffer lines = buffer_of_text("\r\n\r\n\r\n\r\n" START);
    for (int i = 1; i < HTTP_MOST_FIELDS; i++)
        buffer_add_text(&lines, "A:\r\n");
    AUTO_FREE char *most = format("%s\r\n", lines.data);
    AUTO_HEAD HttpHead head = head_of(most);
    assert_int_equal(head.fields.count, HTTP_MOST_FIELDS);
    buffer_add_text(&lines, "A:\r\n");
    assert_refused(http_parse_request, &(Refusal){{lines.data, lines.length}, "too many fields"});
}

// A long head is scanned in full only once its line ends call for it.
TEST(refuses_faults_far_into_a_head)
{
    static const char *const endings[] = {"\n", "\r\n\n", "\x01\r\n\r\n", "\r\n b\r\n\r\n"};
    EACH_OF (ending, endings) {
        AUTO_FREE char *text = format(START "A: %0300d%s", 0, *ending);
        assert_refused(http_parse_request, &(Refusal){{text, strlen(text)}, ""});
    }
}

TEST(finds_and_changes_fields)
{
    AUTO_HEAD HttpHead head = head_of(START "A: X, ,y\r\nB: 1\r\na: Z,\r\nC: 2\r\nc: 3\r\n\r\n");
    AUTO_STRINGS Strings members = http_members(&head, "a");
    assert_owned(strings_join(&members, "|"), "x|y|z");
    assert_true(http_has_member(&head, "A", "Y"));
    assert_false(http_has_member(&head, "B", "y"));
    assert_int_equal(http_count(&head, "A"), 2);
    assert_null(http_get(&head, "D"));
    // The arguments may be the head's own text.
    http_set(&head, head.fields.items[3].name, head.fields.items[3].value);
    http_remove(&head, head.fields.items[3].name);
    http_set(&head, "D", "4");
    http_add(&head, "b", "5");
    assert_owned(written(&head), START "A: Z,\r\nB: 1\r\nD: 4\r\nb: 5\r\n\r\n");
}

TEST(removes_hop_fields_but_no_essential_one)
{
    AUTO_HEAD HttpHead head =
        head_of(START "Connection: X, Host\r\nconnection: Content-Length, Content-Encoding\r\n"
                      "x: 1\r\nY: 2\r\nKeep-Alive: 1\r\nProxy-Connection: 1\r\nTE: 1\r\n"
                      "Proxy-Authorization: 1\r\nTrailer: 1\r\nTransfer-Encoding: 1\r\n"
                      "Upgrade: 1\r\nContent-Length: 3\r\nContent-Encoding: br\r\n\r\n");
    http_remove_hop_fields(&head);
    assert_owned(written(&head), START "Y: 2\r\nContent-Length: 3\r\nContent-Encoding: br\r\n\r\n");
}

TEST(knows_when_a_connection_stays)
{
    static const struct {
        const char *text;
        bool stays;
    } cases[] = {
        {"HTTP/1.1 200\r\n\r\n", true},
        {"HTTP/1.1 200\r\nConnection: closed\r\n\r\n", true},
        {"HTTP/1.1 200\r\nConnection: a\r\nConnection: b, Close\r\n\r\n", false},
        {"HTTP/1.0 200\r\n\r\n", false},
        {"HTTP/1.0 200\r\nConnection: Keep-Alive\r\n\r\n", true},
        {"HTTP/1.0 200\r\nConnection: keep-alive, close\r\n\r\n", false},
    };
    EACH_OF (one, cases) {
        AUTO_HEAD HttpHead head = head_of(one->text);
        check(http_keeps_alive(&head) == one->stays, "%s", one->text);
    }
}

TEST(checks_text_for_fields)
{
    assert_true(http_is_token("aZ9!#$%&'*+-.^_`|~"));
    assert_false(http_is_token("") || http_is_token("a b") || http_is_token("a:"));
    assert_true(http_is_field_value("") && http_is_field_value("a\t \"\xff"));
    assert_false(http_is_field_value("a\r") || http_is_field_value("a\nb: c"));
    assert_text(http_reason(299), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_parts),
        cmocka_unit_test(writes_heads_anew),
        cmocka_unit_test(refuses_ambiguous_requests),
        cmocka_unit_test(refuses_ambiguous_responses),
        cmocka_unit_test(limits_the_size),
        cmocka_unit_test(limits_the_fields),
        cmocka_unit_test(refuses_faults_far_into_a_head),
        cmocka_unit_test(finds_and_changes_fields),
        cmocka_unit_test(removes_hop_fields_but_no_essential_one),
        cmocka_unit_test(knows_when_a_connection_stays),
        cmocka_unit_test(checks_text_for_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
