#include "record/seal.h"
#include "rerun/rerun.h"
#include "support.h"

#define EVENT(type, fields) "{\"seq\":0,\"time\":\"\",\"type\":\"" type "\"," fields "}\n"
#define ENDED(output) EVENT("end", "\"outcome\":{\"exit_code\":0}" output)
#define WITH_STDOUT(more) ",\"output\":{\"stdout\":{\"attachment\":\"stdout.log\"" more "}}"

static int put_record(const Scratch *scratch, const char *id, const char *kind, const char *events)
{
    AUTO_FREE char *path = path_join(id, EVENTS_FILE);
    AUTO_FREE char *seal = path_join(id, SEAL_FILE);
    AUTO_FREE char *text = format(
        EVENT("start", "\"id\":\"%s\",\"kind\":\"%s\",\"command\":[],\"fingerprint\":\"f\"") "%s",
        id, kind, events);
    put_file(scratch, path, text);
    put_file(scratch, seal, "");
    return openat(scratch->fd, id, OPEN_FOLDER);
}

static json_t *compared(const Scratch *scratch, const char *kind, const char *first,
                        const char *second)
{
    AUTO_CLOSE int left = put_record(scratch, "a", kind, first);
    AUTO_CLOSE int right = put_record(scratch, "b", kind, second);
    Error error;
    json_t *result = rerun_compare(left, right, &error);
    check(result, "%s", error.text);
    return result;
}

static bool agrees(json_t *result)
{
    AUTO_JSON json_t *owned = result;
    return json_is_true(json_at(owned, "agrees"));
}

static char *attempts(size_t count, size_t failing, bool is_reversed, const char *result)
{
    Buffer text = buffer_with_maximum(64 * MIB);
    for (size_t i = 1; i <= count; i++) {
        size_t number = is_reversed ? count + 1 - i : i;
        buffer_format(&text,
                      EVENT("case", "\"suite\":\"s\",\"phase\":\"main\",\"case\":%zu,"
                                    "\"digest\":\"d\",\"status\":\"%s\",\"ms\":%zu"),
                      number, number <= failing ? "fail" : "pass", i);
    }
    buffer_format(&text, EVENT("end", "\"result\":{%s}"), result);
    return buffer_take(&text);
}

#define PASSED "\"verdict\":\"pass\""

TEST(evaluations_agree_from_95_in_100)
{
    AUTO_FREE char *clean = attempts(1000, 0, false, PASSED);
    AUTO_FREE char *enough = attempts(1000, 50, true, PASSED);
    AUTO_FREE char *too_many = attempts(1000, 51, true, PASSED);
    AUTO_FREE char *cut_short = attempts(949, 0, false, PASSED);
    AUTO_JSON json_t *result = compared(*state, "eval", clean, enough);
    assert_true(agrees(json_incref(result)));
    assert_int_equal(json_number_at(result, "compared"), 1000);
    assert_int_equal(json_number_at(result, "same"), 950);
    assert_int_equal(json_array_size(json_at(result, "differences")), 20);
    assert_text(json_string_value(json_array_get(json_at(result, "differences"), 9)),
                "s case 10 was pass (contents d) in the first run, and fail (contents d) in the "
                "second");
    assert_false(agrees(compared(*state, "eval", clean, too_many)));
    assert_false(agrees(compared(*state, "eval", clean, cut_short)));
}

TEST(another_verdict_or_carried_over_attempts_are_no_agreement)
{
    AUTO_FREE char *clean = attempts(9, 0, false, PASSED);
    AUTO_FREE char *failed = attempts(9, 0, false, "\"verdict\":\"fail\"");
    AUTO_FREE char *resumed = attempts(9, 0, false, PASSED ",\"resumed\":{\"run\":\"a\"}");
    assert_true(agrees(compared(*state, "eval", clean, clean)));
    assert_false(agrees(compared(*state, "eval", clean, failed)));
    assert_false(agrees(compared(*state, "eval", clean, resumed)));
}

TEST(nothing_to_compare_is_no_agreement)
{
    AUTO_FREE char *empty = attempts(0, 0, false, PASSED);
    const char *odd = "[1]\nnot json\n" EVENT("end", "\"outcome\":7,\"output\":[],\"changes\":1")
        EVENT("request", "\"host\":{},\"port\":\"x\"") EVENT("observed", "\"exec\":null");
    assert_false(agrees(compared(*state, "eval", empty, empty)));
    assert_false(agrees(compared(*state, "run", odd, odd)));
}

TEST(a_record_does_not_confirm_itself_or_another_kind)
{
    AUTO_CLOSE int run = put_record(*state, "a", "run", ENDED(""));
    AUTO_CLOSE int evaluation = put_record(*state, "b", "eval", ENDED(""));
    Error error;
    assert_false(agrees(rerun_compare(run, run, &error)));
    assert_null(rerun_compare(run, evaluation, &error));
    assert_contains(error.text, "two runs, or two evaluations");
}

TEST(output_is_compared_as_far_as_it_was_recorded)
{
    const char *whole = ENDED(WITH_STDOUT("")), *cut = ENDED(WITH_STDOUT(",\"truncated\":true"));
    put_file(*state, "a/stdout.log", "one\ntwo\n");
    AUTO_JSON json_t *erased = compared(*state, "run", whole, whole);
    assert_int_equal(json_number_at(erased, "compared"), 1);
    assert_text(json_string_value(json_array_get(json_at(erased, "not_compared"), 0)), "output");
    put_file(*state, "b/stdout.log", "one\nt");
    assert_true(agrees(compared(*state, "run", whole, cut)));
    AUTO_JSON json_t *shorter = compared(*state, "run", cut, whole);
    assert_text(json_string_value(json_array_get(json_at(shorter, "differences"), 0)),
                "stdout differs from line 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(evaluations_agree_from_95_in_100),
        scratch_test(another_verdict_or_carried_over_attempts_are_no_agreement),
        scratch_test(nothing_to_compare_is_no_agreement),
        scratch_test(a_record_does_not_confirm_itself_or_another_kind),
        scratch_test(output_is_compared_as_far_as_it_was_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
