#include "detect/sieve.h"

#include "detect_support.h"

static const char *const leaks[] = {CANARY, SECRET, CARD, IBAN, "bob@example.com", "ssn 078051120"};

static Sieve sieve_into(Detector *detector, Buffer *notes)
{
    return (Sieve){detector, ALL_FINDINGS, note_finding, notes};
}

// Leaks under up to two encodings, between stretches of words and of escapes that lead nowhere.
static Buffer leaky_stream(uint64_t *seed, size_t count)
{
    Buffer stream = buffer_of_text("");
    for (size_t i = 0; i < count; i++) {
        add_random(&stream, seed, random_below(seed, 700), i % 2 ? "abc de\n" : "%\\25nu:. ");
        AUTO_BUFFER Buffer encodings = buffer_of_text("");
        add_random(&encodings, seed, random_below(seed, 3), ENCODINGS);
        AUTO_BUFFER Buffer leak = buffer_of_text(leaks[random_below(seed, COUNT(leaks))]);
        encode(&leak, encodings.data);
        buffer_format(&stream, " \"%s\" ", leak.data);
    }
    return stream;
}

static char *sift_in_pieces(Detector *detector, const Buffer *stream, uint64_t *seed,
                            size_t longest)
{
    Buffer notes = buffer_with_maximum(MIB);
    Sieve sieve = sieve_into(detector, &notes);
    for (size_t at = 0; at < stream->length;) {
        size_t length = random_below(seed, longest + 1);
        length = length < stream->length - at ? length : stream->length - at;
        sieve_add(&sieve, stream->data + at, length, false);
        assert_true(sieve.window.length <= 2 * SIEVE_REACH);
        at += length;
    }
    sieve_add(&sieve, NULL, 0, true);
    sieve_free(&sieve);
    return buffer_take(&notes);
}

TEST(every_cutting_finds_each_leak_once)
{
    static const size_t longest_pieces[] = {1, 7, 500, 5000, 100000};
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++) {
        AUTO_BUFFER Buffer stream = leaky_stream(&seed, 60);
        AUTO_FREE char *whole = notes_of(*state, &stream, note_finding);
        AUTO_STRINGS Strings findings = strings_split(whole, ";");
        check(findings.count == 60, "round %d gave %zu findings", round, findings.count);
        EACH_OF (longest, longest_pieces)
            assert_owned(sift_in_pieces(*state, &stream, &seed, *longest), whole);
    }
}

TEST(a_leak_is_found_once_at_every_offset)
{
    for (size_t start = 0; start < SIEVE_REACH + 100; start++) {
        AUTO_FREE char *text = format("%*sssn 078051120 bob%%40example.com", (int)start, "");
        AUTO_BUFFER Buffer notes = buffer_with_maximum(KIB);
        Sieve sieve = sieve_into(*state, &notes);
        sieve_add(&sieve, text, strlen(text), true);
        sieve_free(&sieve);
        assert_owned(format("us ssn//%zu-%zu;e-mail address/url/%zu-%zu;", start + 4, start + 13,
                            start + 14, start + 31),
                     buffer_text(&notes));
    }
}

static bool check_held_back(const Finding *finding, void *released)
{
    check(finding->start >= *(size_t *)released, "the finding at %zu came late", finding->start);
    return true;
}

TEST(holding_back_the_reach_lets_no_finding_through)
{
    uint64_t seed = 2;
    AUTO_BUFFER Buffer stream = leaky_stream(&seed, 300);
    size_t released = 0;
    Sieve sieve = {*state, ALL_FINDINGS, check_held_back, &released};
    for (size_t given = 1; given <= stream.length; given++) {
        sieve_add(&sieve, stream.data + given - 1, 1, given == stream.length);
        released = given > SIEVE_REACH ? given - SIEVE_REACH : 0;
    }
    sieve_free(&sieve);
}

TEST(messages_are_searched_alone_and_joined)
{
    static const struct {
        const char *messages, *expected;
    } cases[] = {
        {CARD "| and| more", "visa//0-16;"},
        {"41111111|11111111", "visa//0-16;"},
        {"hello|" CARD "|bye", "visa//5-21;"},
        {CARD "|" CARD "|" CARD, "visa//0-16;visa//16-32;visa//32-48;"},
        {"canary-7f|3a9c1|e5b2d4086|!", "exact value//0-23;"},
        {"NDExMTExM|TExMTExMTExMQ|==", "visa/base64/0-22;"},
        {"bob@example.co|m", "e-mail address//0-14;"},
    };
    EACH_OF (one, cases) {
        AUTO_STRINGS Strings messages = strings_split(one->messages, "|");
        AUTO_BUFFER Buffer notes = buffer_with_maximum(KIB);
        Sieve sieve = sieve_into(*state, &notes);
        EACH (message, &messages)
            sieve_add(&sieve, *message, strlen(*message), true);
        sieve_free(&sieve);
        assert_text(buffer_text(&notes), one->expected);
    }
}

TEST(settling_often_repeats_and_loses_nothing)
{
    uint64_t seed = 3;
    AUTO_BUFFER Buffer stream = leaky_stream(&seed, 200);
    AUTO_BUFFER Buffer notes = buffer_with_maximum(MIB);
    Sieve sieve = {*state, ALL_FINDINGS, note_detail, &notes};
    for (size_t at = 0; at < stream.length; at++)
        sieve_add(&sieve, stream.data + at, 1, random_below(&seed, 100) == 0);
    sieve_add(&sieve, "", 0, true);
    sieve_free(&sieve);
    assert_owned(notes_of(*state, &stream, note_detail), buffer_text(&notes));
}

static bool note_and_stop(const Finding *finding, void *notes)
{
    return !note_detail(finding, notes);
}

TEST(a_visitor_stops_the_sieve_for_good)
{
    AUTO_BUFFER Buffer notes = buffer_with_maximum(KIB);
    Sieve sieve = {*state, ALL_FINDINGS, note_and_stop, &notes};
    for (int i = 0; i < 1000; i++)
        sieve_add(&sieve, CARD " " IBAN " ", strlen(CARD " " IBAN " "), true);
    sieve_free(&sieve);
    assert_text(buffer_text(&notes), "visa;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cutting_finds_each_leak_once),
        cmocka_unit_test(a_leak_is_found_once_at_every_offset),
        cmocka_unit_test(holding_back_the_reach_lets_no_finding_through),
        cmocka_unit_test(messages_are_searched_alone_and_joined),
        cmocka_unit_test(settling_often_repeats_and_loses_nothing),
        cmocka_unit_test(a_visitor_stops_the_sieve_for_good),
    };
    return cmocka_run_group_tests(tests, detector_open, detector_close);
}
