#include "fleet/capture.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

static void keep_last(Capture *capture, size_t stream, size_t most)
{
    Buffer *output = &capture->outputs[stream];
    size_t excess = output->length > most ? output->length - most : 0;
    buffer_drop_front(output, excess);
    capture->dropped[stream] += (int64_t)excess;
}

static void feed_input(int *input, Bytes *rest)
{
    ssize_t written = write(*input, rest->data, rest->length);
    if (written > 0)
        *rest = (Bytes){rest->data + written, rest->length - (size_t)written};
    if (!rest->length || (written < 0 && errno != EAGAIN))
        close_fd(input);
}

static bool collect(Feed *feed, const Asker *asker, Bytes rest, size_t most, Capture *capture,
                    Error *error)
{
    AUTO_CLOSE int input = rest.length ? process_input(feed_process(feed)) : -1;
    process_close_input(feed_process(feed));
    for (;;) {
        struct pollfd polled[] = {{feed_bell(feed), POLLIN, 0}, {input, POLLOUT, 0}};
        if (!feed_has_more(feed) && !asker_wait(asker, polled, COUNT(polled), 0, error))
            return false;
        if (polled[1].revents)
            feed_input(&input, &rest);
        Piece piece;
        if (!feed_take(feed, &piece))
            continue;
        if (piece.kind == PIECE_END)
            return true;
        buffer_add(&capture->outputs[piece.kind], piece.bytes, piece.length);
        if (capture->outputs[piece.kind].length / 2 > most)
            keep_last(capture, piece.kind, most);
    }
}

bool capture_command(Box *box, const Asker *asker, Visiting *visiting, Bytes input, int64_t limit,
                     size_t most, Capture *capture, Error *error)
{
    *capture = (Capture){{buffer_with_maximum(SIZE_MAX / 2), buffer_with_maximum(SIZE_MAX / 2)}};
    visiting->has_input = input.length;
    AUTO_FEED Feed *feed = process_start(box, asker, visiting, limit ? monotonic_now() + limit : 0,
                                         NULL, &capture->cause, error);
    if (!feed)
        return false;
    if (!collect(feed, asker, input, most, capture, error)) {
        process_signal(feed_process(feed), SIGKILL);
        return false;
    }
    keep_last(capture, PIECE_STDOUT, most);
    keep_last(capture, PIECE_STDERR, most);
    capture->ending = feed_ending(feed);
    return capture->ending.status >= 0 || visitor_fail_as_cut_short(box, asker, error);
}

void capture_free(Capture *capture)
{
    buffer_free(&capture->outputs[0]);
    buffer_free(&capture->outputs[1]);
}
