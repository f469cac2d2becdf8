// A WebSocket to a host with a secret or a leak rule. Its messages are screened as bodies are.
#include <stdlib.h>
#include <sys/random.h>

#include "gate/screen.h"
#include "gate/secrets.h"
#include "net/websocket.h"

enum {
    LONGEST_CONTROL = 125
};

typedef struct {
    FrameReader reader;
    Screen screen;
    bool is_within_message; // as the receiver sees it
} FrameFlow;

struct Frames {
    FrameFlow outgoing;
    FrameFlow incoming;
};

void frames_begin(Connection *connection)
{
    Frames *frames = connection->frames = allocate(sizeof *frames);
    frames->outgoing = (FrameFlow){{.from_client = true}, screen_open()};
    frames->incoming = (FrameFlow){{.from_client = false}, screen_open()};
    frames->outgoing.screen.watch = leak_watch(connection);
    frames->incoming.screen.echoes.needles = secrets_echoes(connection);
    connection->phase = PHASE_FRAMES;
}

void frames_end(Connection *connection)
{
    if (!connection->frames)
        return;
    screen_close(&connection->frames->outgoing.screen);
    screen_close(&connection->frames->incoming.screen);
    free(connection->frames);
}

static void write_frame(const FrameFlow *flow, uint8_t opcode, bool last, Bytes content,
                        Buffer *out)
{
    uint8_t mask[4];
    bool is_masked = flow->reader.from_client;
    if (is_masked && getrandom(mask, sizeof mask, 0) != sizeof mask)
        abort();
    frame_write(opcode, last, is_masked ? mask : NULL, content, out);
}

static void pass_control(FrameFlow *flow, const FramePiece *piece, Buffer *out)
{
    AUTO_BUFFER Buffer clean = buffer_with_maximum(64 * KIB);
    replacer_add(&(Replacer){flow->screen.echoes.needles}, piece->content, true, &clean);
    if (flow->screen.watch)
        leak_search_whole(flow->screen.watch, piece->content);
    size_t length = clean.length < LONGEST_CONTROL ? clean.length : LONGEST_CONTROL;
    if (!screen_verdict(&flow->screen))
        write_frame(flow, piece->opcode, true, (Bytes){buffer_text(&clean), length}, out);
}

static void pass_content(FrameFlow *flow, const FramePiece *piece, Buffer *out)
{
    screen_add(&flow->screen, piece->content, piece->ends_message);
    Bytes released = screen_released(&flow->screen);
    if (screen_verdict(&flow->screen) || (!released.length && !piece->ends_message))
        return;
    write_frame(flow, flow->is_within_message ? WEBSOCKET_CONTINUATION : piece->opcode,
                piece->ends_message, released, out);
    flow->is_within_message = !piece->ends_message;
    screen_drop(&flow->screen, released.length);
}

static bool pass_frames(Connection *connection, FrameFlow *flow, Stream *from, Stream *to)
{
    size_t at = 0;
    Parse verdict = PARSE_DONE;
    Error error;
    while (verdict == PARSE_DONE && at < from->in.length && stream_unsent(to) < STREAM_FULL &&
           !screen_verdict(&flow->screen)) {
        size_t used;
        FramePiece piece;
        verdict = frame_read(&flow->reader, from->in.data + at, from->in.length - at, &used, &piece,
                             &error);
        at += used;
        if (verdict == PARSE_DONE)
            (piece.opcode >= WEBSOCKET_FIRST_CONTROL ? pass_control : pass_content)(flow, &piece,
                                                                                    &to->out);
    }
    stream_consume(from, verdict == PARSE_MORE && from->has_ended ? from->in.length : at);
    const char *leak = screen_verdict(&flow->screen);
    if (leak || verdict == PARSE_BAD) {
        connection_deny(connection,
                        (Denial){leak ? "leak" : "malformed", .reason = leak ? leak : error.text});
        connection_abort(connection, leak ? leak : error.text);
    }
    return at > 0;
}

bool frames_step(Connection *connection)
{
    Frames *frames = connection->frames;
    Stream *client = &connection->client;
    Stream *server = &connection->server;
    bool moved = pass_frames(connection, &frames->outgoing, client, server);
    if (connection->phase == PHASE_FRAMES)
        moved |= pass_frames(connection, &frames->incoming, server, client);
    tunnel_pass_endings(connection);
    return moved;
}
