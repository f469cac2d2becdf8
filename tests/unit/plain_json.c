#include "record/plain_json.h"

#include "base/random.h"
#include "record/json.h"
#include "support.h"

static const char *const plain[] = {
    "{}",
    "{\"seq\":0,\"time\":\"2026-01-01T00:00:00.000000Z\",\"type\":\"start\"}",
    "{\"a\":[1,-20,0.5,1e-07,true,false,null,[],{}],\"b\":{\"a\":{\"a\":\"\"},\"b\":2}}",
    "{\"a\":\"\\n\\\"\\\\\\u001b\\u0001\",\"b\":\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x8c\xb1\"}",
    "{\"a\":922337203685477580,\"b\":999999999999999999.5e99}",
};

TEST(accepts_what_cloche_writes)
{
    EACH_OF (text, plain)
        check(is_plain_json_object(*text, strlen(*text)), "%s", *text);
}

TEST(declines_what_is_not_one_object)
{
    static const char *const wrong[] = {
        "",
        "[]",
        "{}{}",
        "{\"a\":1,}",
        "{\"a\":[1,]}",
        "{\"a\":1,\"a\":2}",
        "{\"a\":1,\"\\u0061\":2}",
        "{\"b\":{\"a\":1,\"a\":2}}",
        "{\"a\":01}",
        "{\"a\":9223372036854775808}",
        "{\"a\":1e999}",
        "{\"a\":\"\\u0000\"}",
        "{\"a\":\"\\ud800\"}",
        "{\"a\":\"\xed\xa0\x80\"}",
        "{\"a\":\"\t\"}",
        "{\"a\":\"\\",
    };
    EACH_OF (text, wrong)
        check(!is_plain_json_object(*text, strlen(*text)), "%s", *text);
}

static size_t mutate(char *text, size_t length, uint64_t draw)
{
    static const char bytes[] = "{}[]\":,\\ab0189-+.eEu \t\x7f\x80\xc0\xed\xff"; // and its NUL
    size_t at = random_at(draw, 0) % length;
    uint64_t kind = random_at(draw, 1) % 3;
    if (kind == 0) {
        memmove(text + at, text + at + 1, length - at);
        return length - 1;
    }
    if (kind == 1)
        memmove(text + at + 1, text + at, length++ - at + 1);
    text[at] = bytes[random_at(draw, 2) % sizeof bytes];
    return length;
}

TEST(accepts_nothing_that_the_parser_refuses)
{
    size_t accepted = 0;
    for (uint64_t round = 0; round < 200000; round++) {
        char text[128];
        size_t length = (size_t)snprintf(text, sizeof text, "%s", plain[round % COUNT(plain)]);
        for (uint64_t step = 0; length && step <= round % 3; step++)
            length = mutate(text, length, random_at(round, step));
        if (!is_plain_json_object(text, length))
            continue;
        AUTO_JSON json_t *parsed = json_parse_object(text, length);
        check(parsed, "%s", text);
        accepted++;
    }
    assert_true(accepted > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_what_cloche_writes),
        cmocka_unit_test(declines_what_is_not_one_object),
        cmocka_unit_test(accepts_nothing_that_the_parser_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
