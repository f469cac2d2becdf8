// What the supervisor hears from the driver, whatever the guest says.
#include "driver/proxy.h"

#include <signal.h>
#include <sys/socket.h>

#include "support.h"

typedef struct {
    Blueprint blueprint;
    Tunnel tunnel;
    Proxy proxy;
    GuestLink guest;
    int supervisor;
} Rig;

static void open_rig(Rig *rig)
{
    int link[2];
    int channel[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, link), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, channel), 0);
    rig->blueprint.facts.memory = MIB;
    assert_true(tunnel_open(&rig->tunnel, link[0], &rig->blueprint, false, &(Error){0}));
    rig->guest = link_open(link[1], true);
    rig->proxy.channel = channel[0];
    rig->supervisor = channel[1];
    fcntl(rig->supervisor, F_SETFL, O_NONBLOCK);
}

static void say(Rig *rig, FrameKind kind, uint32_t id, const void *bytes, size_t length)
{
    link_send(&rig->guest, kind, id, bytes, length);
    link_flush(&rig->guest);
    tunnel_wait(&rig->tunnel, &(struct pollfd){-1}, 1, 0);
    for (Frame frame; tunnel_next(&rig->tunnel, &frame);)
        proxy_hear(&rig->proxy, &rig->tunnel, &frame);
}

static void tell(Rig *rig, Message message)
{
    say(rig, FRAME_MESSAGE, MAIN_COMMAND, &message, sizeof message);
}

TEST(a_flood_is_cut_to_what_an_init_may_say_and_never_blocks)
{
    static Rig rig;
    open_rig(&rig);
    alarm(30);
    for (int round = 0; round < 500; round++)
        for (int kind = -1; kind <= MESSAGE_EXITED + 1; kind++)
            tell(&rig, (Message){.kind = kind, .text = "\033[2J"});
    alarm(0);
    int heard[MESSAGE_EXITED + 1] = {0};
    int total = 0;
    for (Message message; message_receive(rig.supervisor, &message, NULL); total++) {
        assert_in_range(message.kind, 0, MESSAGE_EXITED);
        assert_null(strchr(message.text, '\033'));
        heard[message.kind]++;
    }
    assert_true(heard[MESSAGE_STARTED] == 1 && heard[MESSAGE_FAILED] == 1);
    assert_true(heard[MESSAGE_STOPPED] && total == heard[MESSAGE_STOPPED] + 2);
}

TEST(an_ending_is_kept_within_what_is_possible)
{
    static Rig rig;
    open_rig(&rig);
    tell(&rig, (Message){MESSAGE_EXITED, 126, INT64_MAX, UINT32_MAX, INT64_MIN, .text = "more"});
    const Message *exited = &rig.proxy.exited;
    assert_true(exited->value == SIGRTMAX && exited->bytes == MIB && !exited->input);
    assert_true(exited->reached == (LIMIT_MEMORY | LIMIT_DISK | LIMIT_PIDS) && !*exited->text);
}

TEST(random_frames_open_nothing_and_fill_nothing)
{
    static Rig rig;
    static char bytes[sizeof(Message)];
    static const size_t lengths[] = {0, 1, sizeof(uint32_t), sizeof bytes};
    uint64_t seed = 1;
    open_rig(&rig);
    for (int round = 0; round < 5000; round++) {
        uint32_t id = (uint32_t)(random_below(&seed, 4) << 30 | random_below(&seed, 4));
        if (id < COMMAND_STREAMS && !tunnel_find(&rig.tunnel, id))
            tunnel_add(&rig.tunnel, id, open("/dev/null", O_RDWR), (StreamKind)id);
        for (size_t i = 0; i < offsetof(Message, call); i++)
            bytes[i] = (char)(random_below(&seed, 2) * random_below(&seed, 256));
        say(&rig, (FrameKind)random_below(&seed, FRAME_PING + 1), id, bytes,
            lengths[random_below(&seed, COUNT(lengths))]);
        link_fill(&rig.guest);
        for (Frame answer; link_next(&rig.guest, &answer);)
            assert_in_range(answer.kind, FRAME_END, FRAME_CREDIT);
        assert_true(!rig.tunnel.link.is_garbled && rig.tunnel.link.out.length < KIB);
        assert_true(rig.tunnel.streams.count <= COMMAND_STREAMS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_is_cut_to_what_an_init_may_say_and_never_blocks),
        cmocka_unit_test(an_ending_is_kept_within_what_is_possible),
        cmocka_unit_test(random_frames_open_nothing_and_fill_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
