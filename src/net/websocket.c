// Framing only: whether text is UTF-8, and what a close code means, is for the two ends to judge.
#include "net/websocket.h"

#include <string.h>

enum {
    OPCODE_BINARY = 2,
    OPCODE_CLOSE = 8,
    OPCODE_PONG = 10,
};

// The first two bytes of a frame.
enum {
    BIT_LAST = 0x80,
    BITS_RESERVED = 0x70,
    BITS_OPCODE = 0x0f,
    BIT_MASKED = 0x80,
    BITS_LENGTH = 0x7f,
    LONGEST_SHORT = 125,
    LENGTH_IN_TWO_BYTES = 126,
    LENGTH_IN_EIGHT_BYTES = 127,
};

enum {
    START_SIZE = 2,
    MASK_SIZE = 4,
};

typedef struct {
    uint8_t opcode;
    bool last;
    uint8_t mask[MASK_SIZE];
    uint64_t length;
    size_t size; // of the header itself
} Header;

// `offset` is where these bytes lie in their frame's content.
static void apply_mask(char *bytes, size_t length, const uint8_t *mask, uint64_t offset)
{
    uint8_t turned[sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof turned; i++)
        turned[i] = mask[(offset + i) % MASK_SIZE];
    uint64_t wide_mask;
    memcpy(&wide_mask, turned, sizeof wide_mask);
    size_t at = 0;
    for (uint64_t word; length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        word ^= wide_mask;
        memcpy(bytes + at, &word, sizeof word);
    }
    for (; at < length; at++)
        bytes[at] = (char)(bytes[at] ^ turned[at % MASK_SIZE]);
}

// How many more bytes the shortest spelling of a length takes.
static size_t extension_for(uint64_t length)
{
    return length <= LONGEST_SHORT ? 0 : length <= UINT16_MAX ? 2 : 8;
}

static bool check_first_byte(const FrameReader *reader, uint8_t byte, Error *error)
{
    uint8_t opcode = byte & BITS_OPCODE;
    if (byte & BITS_RESERVED)
        return fail(error, "a frame uses an extension");
    if ((opcode > OPCODE_BINARY && opcode < OPCODE_CLOSE) || opcode > OPCODE_PONG)
        return fail(error, "a frame has an unknown opcode");
    if (opcode >= WEBSOCKET_FIRST_CONTROL)
        return (byte & BIT_LAST) || fail(error, "a control frame is fragmented");
    if (opcode == WEBSOCKET_CONTINUATION)
        return reader->in_message || fail(error, "a frame continues no message");
    return !reader->in_message || fail(error, "a message starts within another");
}

static bool check_second_byte(const FrameReader *reader, uint8_t opcode, uint8_t byte, Error *error)
{
    if (reader->from_client && !(byte & BIT_MASKED))
        return fail(error, "a client's frame is not masked");
    if (!reader->from_client && (byte & BIT_MASKED))
        return fail(error, "a server's frame is masked");
    if (opcode >= WEBSOCKET_FIRST_CONTROL && (byte & BITS_LENGTH) > LONGEST_SHORT)
        return fail(error, "a control frame is too long");
    if (opcode == OPCODE_CLOSE && (byte & BITS_LENGTH) == 1)
        return fail(error, "a close frame has half a code");
    return true;
}

static Parse read_length(const uint8_t *bytes, size_t available, Header *header, Error *error)
{
    uint8_t code = bytes[1] & BITS_LENGTH;
    size_t extension = code == LENGTH_IN_EIGHT_BYTES ? 8 : code == LENGTH_IN_TWO_BYTES ? 2 : 0;
    header->size = START_SIZE + extension;
    if (available < header->size)
        return PARSE_MORE;
    header->length = extension ? 0 : code;
    for (size_t i = START_SIZE; i < header->size; i++)
        header->length = header->length << 8 | bytes[i];
    if (header->length > INT64_MAX || extension != extension_for(header->length)) {
        error_set(error, "a frame's length is too large, or not in its shortest form");
        return PARSE_BAD;
    }
    return PARSE_DONE;
}

static Parse read_header(const FrameReader *reader, const uint8_t *bytes, size_t available,
                         Header *header, Error *error)
{
    if (!check_first_byte(reader, bytes[0], error))
        return PARSE_BAD;
    if (available < START_SIZE)
        return PARSE_MORE;
    *header = (Header){.opcode = bytes[0] & BITS_OPCODE, .last = bytes[0] & BIT_LAST};
    if (!check_second_byte(reader, header->opcode, bytes[1], error))
        return PARSE_BAD;
    Parse verdict = read_length(bytes, available, header, error);
    if (verdict != PARSE_DONE || !reader->from_client)
        return verdict;
    if (available < header->size + MASK_SIZE)
        return PARSE_MORE;
    memcpy(header->mask, bytes + header->size, MASK_SIZE);
    header->size += MASK_SIZE;
    return PARSE_DONE;
}

// It may come between the frames of a message, so it leaves the reader as it is.
static Parse read_control(const Header *header, char *input, size_t length, size_t *used,
                          FramePiece *piece)
{
    if (length - header->size < header->length)
        return PARSE_MORE;
    apply_mask(input + header->size, header->length, header->mask, 0);
    *piece = (FramePiece){header->opcode, true, {input + header->size, header->length}};
    *used = header->size + header->length;
    return PARSE_DONE;
}

static void begin_frame(FrameReader *reader, const Header *header)
{
    if (header->opcode != WEBSOCKET_CONTINUATION)
        reader->opcode = header->opcode;
    memcpy(reader->mask, header->mask, MASK_SIZE);
    reader->last_frame = header->last;
    reader->left = header->length;
    reader->offset = 0;
}

static FramePiece take_content(FrameReader *reader, char *content, size_t available)
{
    size_t length = reader->left < available ? (size_t)reader->left : available;
    if (reader->from_client)
        apply_mask(content, length, reader->mask, reader->offset);
    reader->offset += length;
    reader->left -= length;
    reader->in_frame = reader->left > 0;
    reader->in_message = reader->in_frame || !reader->last_frame;
    return (FramePiece){reader->opcode, !reader->in_message, {content, length}};
}

Parse frame_read(FrameReader *reader, char *input, size_t length, size_t *used, FramePiece *piece,
                 Error *error)
{
    *used = 0;
    if (!length)
        return PARSE_MORE;
    Header header = {0};
    if (!reader->in_frame) {
        Parse verdict = read_header(reader, (const uint8_t *)input, length, &header, error);
        if (verdict != PARSE_DONE)
            return verdict;
        if (header.opcode >= WEBSOCKET_FIRST_CONTROL)
            return read_control(&header, input, length, used, piece);
        begin_frame(reader, &header);
    }
    *piece = take_content(reader, input + header.size, length - header.size);
    *used = header.size + piece->content.length;
    return PARSE_DONE;
}

void frame_write(uint8_t opcode, bool last, const uint8_t *mask, Bytes content, Buffer *out)
{
    size_t extension = extension_for(content.length);
    size_t code = extension == 8 ? LENGTH_IN_EIGHT_BYTES
                  : extension    ? LENGTH_IN_TWO_BYTES
                                 : content.length;
    uint8_t header[START_SIZE + sizeof(uint64_t)] = {(uint8_t)(opcode | (last ? BIT_LAST : 0)),
                                                     (uint8_t)(code | (mask ? BIT_MASKED : 0))};
    for (size_t i = 0; i < extension; i++)
        header[START_SIZE + i] = (uint8_t)((uint64_t)content.length >> 8 * (extension - 1 - i));
    buffer_add(out, header, START_SIZE + extension);
    if (mask)
        buffer_add(out, mask, MASK_SIZE);
    if (buffer_add(out, content.data, content.length) && mask)
        apply_mask(out->data + out->length - content.length, content.length, mask, 0);
}
