#include "base/units.h"

#include <inttypes.h>

#include "base/clock.h"
#include "support.h"

typedef bool Parser(const char *, int64_t *, Error *);

TEST(reads_what_people_write)
{
    static const struct {
        Parser *parse;
        const char *text;
        int64_t value;
    } cases[] = {
        {parse_size, "0", 0},
        {parse_size, "512", 512},
        {parse_size, "1K", 1024},
        {parse_size, "1.5kb", 1536},
        {parse_size, ".5 MiB", 524288},
        {parse_size, "4G", INT64_C(4294967296)},
        {parse_size, "2Ti", INT64_C(2199023255552)},
        {parse_size, "9007199254740993", INT64_C(9007199254740993)}, // no double holds this
        {parse_duration, "30", 30 * SECOND},
        {parse_duration, "0.1s", 100 * MILLISECOND},
        {parse_duration, "250ms", 250 * MILLISECOND},
        {parse_duration, "5m", 300 * SECOND},
        {parse_duration, "1.5 hours", 5400 * SECOND},
        {parse_duration, "2d", 172800 * SECOND},
        {parse_count, "256", 256},
        {parse_count, "010", 10},
        {parse_thousandths, "1.5", 1500},
        {parse_thousandths, "0.001", 1},
        {parse_thousandths, "2", 2000},
    };
    EACH_OF (one, cases) {
        Error error = {0};
        int64_t value = -1;
        check(one->parse(one->text, &value, &error), "%s", error.text);
        check(value == one->value, "'%s' gave %" PRId64, one->text, value);
    }
}

static void assert_refused(Parser *parse, const char *text, const char *reason)
{
    Error error = {0};
    int64_t value = -1;
    check(!parse(text, &value, &error) && value == -1, "'%s' gave %" PRId64, text, value);
    assert_contains(error.text, reason);
}

TEST(refuses_what_is_no_number)
{
    static Parser *const parsers[] = {parse_size, parse_duration, parse_count, parse_thousandths};
    static const char *const texts[] = {
        "", ".", "-1", "1.2.3", "1,000", "1e3", "0x10", "inf", "nan", "K", "9223372036854775808"};
    AUTO_FREE char *endless = format("1%06000d", 0); // past even a long double
    EACH_OF (parse, parsers) {
        EACH_OF (text, texts)
            assert_refused(*parse, *text, "write it like");
        assert_refused(*parse, endless, "too large");
    }
}

TEST(says_what_is_wrong)
{
    assert_refused(parse_size, "1GBi", "unknown unit 'GBi'");
    assert_refused(parse_size, "1,5G", "comma");
    assert_refused(parse_size, "8388608T", "too large");
    assert_refused(parse_duration, "5 minuts", "did you mean 'minute");
    assert_refused(parse_duration, "200000d", "too large");
    assert_refused(parse_count, "1.5", "whole number");
    assert_refused(parse_count, "1K", "no unit");
}

#define assert_shown(quantity, expected)                                                           \
    do {                                                                                           \
        Quantity result = (quantity);                                                              \
        assert_text(result.text, expected);                                                        \
    } while (0)

TEST(shows_the_largest_unit_that_fits)
{
    assert_shown(show_size(0), "0B");
    assert_shown(show_size(1023), "1023B");
    assert_shown(show_size(1024), "1K");
    assert_shown(show_size(1536), "1.5K");
    assert_shown(show_size(INT64_C(10) << 30), "10G");
    assert_shown(show_size(INT64_MAX), "8388608T");
    assert_shown(show_duration(MILLISECOND / 2), "500us");
    assert_shown(show_duration(SECOND), "1s");
    assert_shown(show_duration(90 * SECOND), "1.5m");
    assert_shown(show_duration(86400 * SECOND), "1d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_people_write),
        cmocka_unit_test(refuses_what_is_no_number),
        cmocka_unit_test(says_what_is_wrong),
        cmocka_unit_test(shows_the_largest_unit_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
