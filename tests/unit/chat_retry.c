#include "chat/retry.h"

#include "base/clock.h"
#include "support.h"

static char *secret = "sesame";
static const Api endpoint = {KIND_OPENAI, .retries = 3, .secrets = {&secret, 1},
                             .request_url = "http://127.0.0.1:1/v1?key=hidden"};

static Attempt refusal(int status, const char *text)
{
    AUTO_BUFFER Buffer body = buffer_of_text(text);
    return attempt_from_refusal(status, &body);
}

// Yields the number of tries.
static int run_out(const Attempt *attempt, Tries tries, AskResult expected, Error *error)
{
    int count = 1;
    NextStep step;
    for (; (step = step_after(attempt, &tries, 1, error)).retries; count++)
        assert_true(step.wait >= 100 * MILLISECOND && step.wait <= 20 * SECOND &&
                    step.holds_all == (attempt->status == 429));
    check(step.result == expected, "%d for %s", step.result, error->text);
    return count;
}

TEST(decides_by_status)
{
    static const struct {
        const char *body;
        int status, tries;
        AskResult before_success, after_success, under_load;
    } samples[] = {
        {"", 500, 4, ASK_FAILED, ASK_FAILED, ASK_FAILED},
        {"", 408, 4, ASK_FAILED, ASK_FAILED, ASK_FAILED},
        {"", 429, 10, ASK_HALTED, ASK_HALTED, ASK_FAILED},
        {"{\"error\":{\"code\":\"insufficient_quota\"}}", 429, 1, ASK_HALTED, ASK_HALTED,
         ASK_HALTED},
        {"Your credit balance is too low", 400, 1, ASK_HALTED, ASK_HALTED, ASK_HALTED},
        {"", 401, 1, ASK_WRONG, ASK_HALTED, ASK_HALTED},
        {"", 404, 1, ASK_WRONG, ASK_FAILED, ASK_FAILED},
        {"", 302, 1, ASK_WRONG, ASK_FAILED, ASK_FAILED},
        {"The model x does not exist", 400, 1, ASK_WRONG, ASK_FAILED, ASK_FAILED},
        {"This model's maximum context length is 8", 400, 1, ASK_FAILED, ASK_FAILED, ASK_FAILED},
    };
    EACH_OF (sample, samples) {
        AUTO_ATTEMPT Attempt attempt = refusal(sample->status, sample->body);
        Error error;
        assert_int_equal(run_out(&attempt, (Tries){&endpoint}, sample->before_success, &error),
                         sample->tries);
        assert_int_equal(run_out(&attempt, (Tries){&endpoint, true}, sample->after_success, &error),
                         sample->tries);
        assert_int_equal(
            run_out(&attempt, (Tries){&endpoint, true, true}, sample->under_load, &error), 1);
    }
}

TEST(decides_without_a_status)
{
    Error error;
    Tries fresh = {&endpoint};
    Tries proven = {&endpoint, true};
    assert_int_equal(run_out(&(Attempt){ATTEMPT_UNREACHABLE}, fresh, ASK_WRONG, &error), 2);
    assert_int_equal(run_out(&(Attempt){ATTEMPT_UNREACHABLE}, proven, ASK_HALTED, &error), 4);
    assert_int_equal(run_out(&(Attempt){ATTEMPT_BROKEN}, proven, ASK_FAILED, &error), 4);
    assert_int_equal(run_out(&(Attempt){ATTEMPT_TIMED_OUT}, fresh, ASK_FAILED, &error), 1);
    Attempt long_wait = {ATTEMPT_REFUSED, 503, .wait = 301 * SECOND};
    assert_int_equal(run_out(&long_wait, proven, ASK_HALTED, &error), 1);
}

TEST(reads_waits)
{
    assert_int_equal(wait_asked("250", "9", 0), 250 * MILLISECOND);
    assert_int_equal(wait_asked("soon", "1.5", 0), 1500 * MILLISECOND);
    assert_int_equal(wait_asked(NULL, "Thu, 01 Jan 1970 00:01:00 GMT", 50 * SECOND), 10 * SECOND);
    assert_int_equal(wait_asked("nan", "-1", SECOND), 0);
    assert_true(wait_asked(NULL, "1e99", 0) > 300 * SECOND);
}

TEST(explains_without_secrets_or_numbers)
{
    Error error;
    AUTO_ATTEMPT Attempt denied = refusal(401, "{\"error\":\"bad sesame\\nat /v1?key=hidden\"}");
    run_out(&denied, (Tries){&endpoint}, ASK_WRONG, &error);
    assert_contains(error.text, "http://127.0.0.1:1/v1 answered 401 (bad [scrubbed] at /v1); ");
    AUTO_ATTEMPT Attempt broken = refusal(500, "request a81f failed");
    run_out(&broken, (Tries){&endpoint}, ASK_FAILED, &error);
    assert_text(error.text, "the server answered 500 (request # failed)");
}

TEST(tells_an_unknown_parameter_from_a_bad_value)
{
    AUTO_ATTEMPT Attempt unknown = refusal(400, "Unsupported parameter: 'max_tokens'");
    AUTO_ATTEMPT Attempt large = refusal(400, "max_tokens is too large");
    assert_true(rejects_parameter(&unknown, "max_tokens"));
    assert_false(rejects_parameter(&large, "max_tokens"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decides_by_status),
        cmocka_unit_test(decides_without_a_status),
        cmocka_unit_test(reads_waits),
        cmocka_unit_test(explains_without_secrets_or_numbers),
        cmocka_unit_test(tells_an_unknown_parameter_from_a_bad_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
