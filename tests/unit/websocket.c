#include "net/websocket.h"

#include "support.h"

#define BYTES(literal) ((Bytes){literal, sizeof(literal) - 1})
#define MASK "\1\2\3\4"

enum {
    OPCODE_BINARY = 2,
    OPCODE_PING = 9,
};

// Logs data as it comes, then "<OPCODE>" at a message's end; a control frame as "[OPCODE CONTENT]".
static void log_piece(const FramePiece *piece, Buffer *log)
{
    bool is_control = piece->opcode >= WEBSOCKET_FIRST_CONTROL;
    if (is_control)
        buffer_format(log, "[%d ", piece->opcode);
    buffer_add(log, piece->content.data, piece->content.length);
    if (piece->ends_message && is_control)
        buffer_add_text(log, "]");
    else if (piece->ends_message)
        buffer_format(log, "<%d>", piece->opcode);
}

// The input arrives `step` bytes at a time. A refusal is logged as "!REASON".
static char *log_of(Bytes input, bool from_client, size_t step)
{
    AUTO_FREE char *bytes = memcpy(allocate(input.length), input.data, input.length);
    Buffer log = buffer_with_maximum(MIB);
    FrameReader reader = {.from_client = from_client};
    Error error = {0};
    Parse verdict = PARSE_MORE;
    for (size_t at = 0, arrived = 0, used; verdict == PARSE_MORE && arrived < input.length;) {
        arrived += input.length - arrived < step ? input.length - arrived : step;
        FramePiece piece;
        while ((verdict = frame_read(&reader, bytes + at, arrived - at, &used, &piece, &error)) ==
               PARSE_DONE) {
            assert_in_range(used, 1, arrived - at);
            at += used;
            log_piece(&piece, &log);
        }
        assert_int_equal(used, 0);
    }
    if (verdict == PARSE_BAD)
        buffer_format(&log, "!%s", error.text);
    return buffer_take(&log);
}

static const size_t steps[] = {1, 3, 11, SIZE_MAX};

TEST(reads_frames_however_they_are_cut)
{
    static const struct {
        Bytes input;
        const char *log;
        bool from_client;
    } cases[] = {
        {BYTES("\x81\2hi\x82\0"), "hi<1><2>"},
        {BYTES("\2\2hi\0\0\x89\1p\x80\1!\x81\1x"), "hi[9 p]!<2>x<1>"},
        {BYTES("\x8a\0\x88\2\3\xe8"), "[10 ][8 \3\xe8]"},
        {BYTES("\x89\2p"), ""},
        {BYTES("\x82\x7f\x7f\xff\xff\xff\xff\xff\xff\xffhi"), "hi"},
        {BYTES("\x81\x8a" MASK "qrstqrstqr"), "pppppppppp<1>", true},
        {BYTES("\1\x81" MASK "q\x89\x82" MASK "qr\x80\x81\4\3\2\1t"), "p[9 pp]p<1>", true},
    };
    EACH_OF (one, cases)
        EACH_OF (step, steps)
            assert_owned(log_of(one->input, one->from_client, *step), one->log);
}

TEST(refuses_bad_frames_without_waiting)
{
    static const struct {
        Bytes input;
        const char *reason;
        bool from_client;
    } cases[] = {
        {BYTES("\xc1"), "extension"},
        {BYTES("\xa1"), "extension"},
        {BYTES("\x91"), "extension"},
        {BYTES("\x83"), "unknown opcode"},
        {BYTES("\x87"), "unknown opcode"},
        {BYTES("\x8b"), "unknown opcode"},
        {BYTES("\x09"), "fragmented"},
        {BYTES("\x80"), "continues no message"},
        {BYTES("\1\0\x80\0\x80"), "continues no message"},
        {BYTES("\1\0\x81"), "within another"},
        {BYTES("\1\0\x89\0\x82"), "within another"},
        {BYTES("\x81\x80"), "server's frame is masked"},
        {BYTES("\x81\0"), "client's frame is not masked", true},
        {BYTES("\x89\x7e"), "too long"},
        {BYTES("\x88\1"), "half a code"},
        {BYTES("\x82\x7e\0\x7d"), "shortest form"},
        {BYTES("\x82\x7f\0\0\0\0\0\0\xff\xff"), "shortest form"},
        {BYTES("\x82\x7f\x80\0\0\0\0\0\0\0"), "too large"},
    };
    EACH_OF (one, cases) {
        EACH_OF (step, steps) {
            AUTO_FREE char *log = log_of(one->input, one->from_client, *step);
            check(strstr(log, one->reason), "case %td gave '%s'", one - cases, log);
        }
    }
}

static void assert_round_trip(uint8_t opcode, const char *content, const char *mask)
{
    AUTO_BUFFER Buffer frame = buffer_with_maximum(MIB);
    FramePiece piece = {opcode, true, {content, strlen(content)}};
    frame_write(opcode, true, (const uint8_t *)mask, piece.content, &frame);
    AUTO_BUFFER Buffer expected = buffer_with_maximum(MIB);
    log_piece(&piece, &expected);
    EACH_OF (step, steps)
        assert_owned(log_of((Bytes){frame.data, frame.length}, mask, *step), expected.data);
}

TEST(reads_what_it_writes_in_each_form_of_length)
{
    static const size_t lengths[] = {0, 1, 7, 8, 9, 125, 126, 65535, 65536};
    uint64_t seed = 1;
    EACH_OF (length, lengths) {
        AUTO_FREE char *content = allocate(*length + 1);
        for (size_t i = 0; i < *length; i++)
            content[i] = (char)(1 + random_below(&seed, 255));
        assert_round_trip(OPCODE_BINARY, content, NULL);
        assert_round_trip(OPCODE_BINARY, content, MASK);
        if (*length <= 125)
            assert_round_trip(OPCODE_PING, content, MASK);
    }
}

TEST(writes_fragments)
{
    static const char expected[] = "\2\x85" MASK "qrstq\x80\0";
    AUTO_BUFFER Buffer out = buffer_with_maximum(sizeof expected - 1);
    frame_write(OPCODE_BINARY, false, (const uint8_t *)MASK, BYTES("ppppp"), &out);
    frame_write(WEBSOCKET_CONTINUATION, true, NULL, (Bytes){0}, &out);
    assert_false(out.overflowed);
    // What did not fit must not be masked in the place of earlier bytes.
    frame_write(OPCODE_BINARY, true, (const uint8_t *)MASK, BYTES("ppppp"), &out);
    assert_true(out.overflowed);
    assert_int_equal(out.length, sizeof expected - 1);
    assert_memory_equal(out.data, expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_frames_however_they_are_cut),
        cmocka_unit_test(refuses_bad_frames_without_waiting),
        cmocka_unit_test(reads_what_it_writes_in_each_form_of_length),
        cmocka_unit_test(writes_fragments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
