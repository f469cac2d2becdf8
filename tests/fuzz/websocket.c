// WebSocket messages read the same however they are cut, and again once they are written anew.
#include "net/websocket.h"

#include "support.h"

typedef struct {
    Parse verdict;
    Buffer content; // of the data messages
    Buffer events;  // each control frame, and where each data message ends
    Buffer written; // for the other direction
    bool is_continued;
} Reading;

#define AUTO_READING __attribute__((cleanup(reading_free)))

static void reading_free(Reading *reading)
{
    buffer_free(&reading->content);
    buffer_free(&reading->events);
    buffer_free(&reading->written);
}

static void note_piece(Reading *reading, const FramePiece *piece, const uint8_t *mask)
{
    bool is_control = piece->opcode >= WEBSOCKET_FIRST_CONTROL;
    require(piece->opcode != WEBSOCKET_CONTINUATION);
    require(!is_control || (piece->ends_message && piece->content.length <= 125));
    buffer_add(is_control ? &reading->events : &reading->content, piece->content.data,
               piece->content.length);
    if (piece->ends_message)
        buffer_add(&reading->events, (size_t[]){piece->opcode, reading->content.length},
                   2 * sizeof(size_t));
    uint8_t opcode = reading->is_continued && !is_control ? WEBSOCKET_CONTINUATION : piece->opcode;
    frame_write(opcode, piece->ends_message, mask, piece->content, &reading->written);
    if (!is_control)
        reading->is_continued = !piece->ends_message;
}

static Reading read_frames(Bytes input, bool from_client, size_t step)
{
    Buffer empty = buffer_with_maximum(16 * MIB);
    Reading reading = {PARSE_MORE, empty, empty, empty, false};
    AUTO_FREE char *bytes = memcpy(allocate(input.length), input.data, input.length);
    FrameReader reader = {.from_client = from_client};
    size_t at = 0, arrived = 0;
    while (reading.verdict == PARSE_MORE && arrived < input.length) {
        arrived += input.length - arrived < step ? input.length - arrived : step;
        FramePiece piece;
        Error error;
        size_t used;
        while ((reading.verdict = frame_read(&reader, bytes + at, arrived - at, &used, &piece,
                                             &error)) == PARSE_DONE) {
            require(used && used <= arrived - at);
            at += used;
            note_piece(&reading, &piece, from_client ? NULL : (const uint8_t *)"mask");
        }
        require(!used);
    }
    return reading;
}

static bool same_messages(const Reading *left, const Reading *right)
{
    return same_bytes(&left->content, &right->content) && same_bytes(&left->events, &right->events);
}

static void try_frames(Bytes input, bool from_client, size_t step)
{
    AUTO_READING Reading whole = read_frames(input, from_client, SIZE_MAX);
    AUTO_READING Reading cut = read_frames(input, from_client, step);
    require(whole.verdict == cut.verdict && same_messages(&whole, &cut));
    AUTO_READING Reading again = read_frames(bytes_of(&cut.written), !from_client, SIZE_MAX);
    require(again.verdict == PARSE_MORE && same_messages(&whole, &again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes input = {(const char *)data, size};
    size_t step = number_from(data, size, 16) + size / 64;
    try_frames(input, true, step);
    try_frames(input, false, step);
    return 0;
}
