#include "vm/tunnel.h"

#include <signal.h>
#include <sys/socket.h>

#include "support.h"

typedef struct {
    Blueprint blueprint;
    Tunnel driver;
    Tunnel guest;
} Pair;

static void open_pair(Pair *pair)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_true(tunnel_open(&pair->driver, ends[0], &pair->blueprint, false, &(Error){0}));
    assert_true(tunnel_open(&pair->guest, ends[1], &(Blueprint){0}, true, &(Error){0}));
    pair->guest.blueprint = &pair->blueprint;
}

static void turn(Pair *pair, int times)
{
    Frame frame;
    for (int i = 0; i < 2 * times; i++) {
        Tunnel *tunnel = i % 2 ? &pair->driver : &pair->guest;
        tunnel_wait(tunnel, &(struct pollfd){-1}, 1, 0);
        assert_false(tunnel_next(tunnel, &frame));
    }
}

// From the guest to the driver: ends[1] is written, and ends[0] read.
static void join_pipes(Pair *pair, uint32_t id, int ends[2])
{
    int inner[2];
    int outer[2];
    assert_int_equal(pipe2(inner, O_NONBLOCK), 0);
    assert_int_equal(pipe2(outer, O_NONBLOCK), 0);
    tunnel_add(&pair->guest, id, inner[0], STREAM_SOURCE);
    tunnel_add(&pair->driver, id, outer[1], STREAM_SINK);
    ends[0] = outer[0];
    ends[1] = inner[1];
}

TEST(a_stalled_reader_holds_up_only_its_own_stream)
{
    static Pair pair;
    static char block[4096];
    int stalled[2];
    int other[2];
    open_pair(&pair);
    join_pipes(&pair, 1, stalled);
    join_pipes(&pair, 2, other);
    size_t written = 0;
    for (; written < 8 * MIB && write(stalled[1], block, sizeof block) > 0; turn(&pair, 2))
        written += sizeof block;
    assert_true(written < MIB);
    assert_true(write_all(other[1], "word", 4) && close(other[1]) == 0 && close(stalled[1]) == 0);
    turn(&pair, 6);
    assert_int_equal(read(other[0], block, sizeof block), 4);
    assert_int_equal(read(other[0], block, sizeof block), 0);
    for (ssize_t length; (length = read(stalled[0], block, sizeof block)); turn(&pair, 1))
        written -= length > 0 ? (size_t)length : 0;
    assert_int_equal(written, 0);
}

TEST(a_reader_that_leaves_breaks_the_writers_pipe)
{
    static Pair pair;
    int ends[2];
    signal(SIGPIPE, SIG_IGN);
    open_pair(&pair);
    join_pipes(&pair, 1, ends);
    assert_true(close(ends[0]) == 0 && write_all(ends[1], "a", 1));
    turn(&pair, 6);
    assert_false(write_all(ends[1], "b", 1));
}

TEST(a_stalled_connection_does_not_outlast_the_command)
{
    static Pair pair;
    static char block[4096];
    int inner[2];
    int outer[2];
    open_pair(&pair);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, inner), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, outer), 0);
    tunnel_add(&pair.guest, 1, inner[0], STREAM_SOCKET);
    tunnel_add(&pair.driver, 1, outer[0], STREAM_SOCKET);
    while (write(inner[1], block, sizeof block) > 0)
        turn(&pair, 1);
    stream_drain(tunnel_find(&pair.guest, 1), &pair.guest.link);
    stream_lose_patience(tunnel_find(&pair.driver, 1));
    turn(&pair, 4);
    Tunnel *sides[] = {&pair.guest, &pair.driver};
    EACH_OF (side, sides) {
        Stream *stream = tunnel_find(*side, 1);
        check(stream && stream->cut_at, "it was cut early, or never would be");
        stream->cut_at = 1;
        turn(&pair, 2);
        assert_null(tunnel_find(*side, 1));
    }
}

TEST(a_guest_that_ignores_its_window_is_found_out)
{
    static Pair pair;
    static char block[LINK_CHUNK];
    int ends[2];
    open_pair(&pair);
    join_pipes(&pair, 1, ends);
    for (int sent = 0; sent < 8; sent++, turn(&pair, 2))
        link_send(&pair.guest.link, FRAME_DATA, 1, block, sizeof block);
    assert_true(pair.driver.link.is_garbled);
}

TEST(a_frame_of_no_kind_or_too_large_is_found_out)
{
    static const uint32_t heads[][3] = {{FRAME_PING + 1}, {FRAME_DATA, 1, LINK_CHUNK + 1}};
    static Pair pairs[COUNT(heads)];
    for (size_t i = 0; i < COUNT(heads); i++) {
        open_pair(&pairs[i]);
        assert_true(write_all(pairs[i].guest.link.fd, heads[i], sizeof heads[i]));
        turn(&pairs[i], 1);
        assert_true(pairs[i].driver.link.is_garbled);
    }
}

TEST(a_guest_reaches_only_the_ports_that_lead_out)
{
    static Pair pair;
    SocketAddress place;
    socklen_t length = endpoint_to_socket(&(Endpoint){loopbacks[0]}, &place);
    AUTO_CLOSE int canary = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_true(bind(canary, &place.any, length) == 0 && listen(canary, 1) == 0 &&
                getsockname(canary, &place.any, &length) == 0);
    *APPEND(&pair.blueprint.passages) = (Passage){endpoint_of_socket(&place), true};
    *APPEND(&pair.blueprint.passages) = (Passage){endpoint_of_socket(&place), false};
    open_pair(&pair);
    for (uint32_t passage = 0; passage < 3; passage++) {
        link_send(&pair.guest.link, FRAME_OPEN, UINT32_MAX - passage, &passage, sizeof passage);
        turn(&pair, 2);
        AUTO_CLOSE int visitor = accept(canary, NULL, NULL);
        assert_int_equal(visitor >= 0, passage == 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stalled_reader_holds_up_only_its_own_stream),
        cmocka_unit_test(a_reader_that_leaves_breaks_the_writers_pipe),
        cmocka_unit_test(a_stalled_connection_does_not_outlast_the_command),
        cmocka_unit_test(a_guest_that_ignores_its_window_is_found_out),
        cmocka_unit_test(a_frame_of_no_kind_or_too_large_is_found_out),
        cmocka_unit_test(a_guest_reaches_only_the_ports_that_lead_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
