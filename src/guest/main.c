// cloche-guest: PID 1 of a virtual machine. It mounts what the host's sandbox holds, starts the
// usual init in namespaces of its own, and joins that to the driver. The host does not trust it.
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "guest/boot.h"
#include "guest/command.h"
#include "guest/files.h"
#include "init/serve.h"

enum {
    MOST_OWN_FILES = 4096
};

typedef struct {
    Blueprint blueprint;
    Cell cell;
    Tunnel tunnel;
    LIST(GuestCommand) commands; // the main one first
} Guest;

// The driver reads the console's last line.
static _Noreturn void give_up(const Error *error)
{
    dprintf(STDERR_FILENO, "%s\n", error->text);
    tcdrain(STDERR_FILENO);
    reboot(RB_AUTOBOOT);
    _exit(1);
}

static void start_command(Guest *guest, const Frame *frame)
{
    bool is_main = frame->id == MAIN_COMMAND;
    if (!is_main && !guest->commands.count)
        return;
    int init = is_main ? -1 : guest->commands.items[0].channel;
    GuestCommand *command = APPEND(&guest->commands);
    Error error;
    if (command_start(command, &guest->tunnel, &guest->cell, init, frame, &error))
        return;
    if (is_main)
        give_up(&error);
    command->has_ended = true;
}

static void hear_driver(Guest *guest)
{
    for (Frame frame; tunnel_next(&guest->tunnel, &frame);) {
        if (frame.kind == FRAME_PING)
            link_send(&guest->tunnel.link, FRAME_PING, MAIN_COMMAND, NULL, 0);
        else if (frame.kind == FRAME_START)
            start_command(guest, &frame);
        EACH (command, &guest->commands)
            if (command->id == frame.id && frame.kind != FRAME_PING)
                command_hear_driver(command, &guest->tunnel, &frame);
    }
}

// Init says nothing if the kernel killed it for memory.
static void settle_main(Guest *guest, Message *word)
{
    int status = SIGKILL;
    waitpid(guest->cell.init, &status, 0);
    if (word->kind != MESSAGE_EXITED)
        *word = (Message){.kind = MESSAGE_EXITED, .value = SIGKILL};
    cell_settle(&guest->cell, word);
    if (status && !(word->reached & LIMIT_MEMORY))
        *word = (Message){.kind = MESSAGE_FAILED, .text = "the sandbox's init was killed"};
}

static void tend_commands(Guest *guest)
{
    size_t kept = 0;
    EACH (command, &guest->commands) {
        if (!command_tend(command, &guest->tunnel)) {
            guest->commands.items[kept++] = *command;
            continue;
        }
        if (command->id == MAIN_COMMAND)
            settle_main(guest, &command->last_word);
        bool has_word = command->last_word.kind;
        link_send(&guest->tunnel.link, has_word ? FRAME_MESSAGE : FRAME_LEAVE, command->id,
                  &command->last_word, has_word ? sizeof command->last_word : 0);
        close_fd(&command->channel);
    }
    guest->commands.count = kept;
}

static _Noreturn void serve(Guest *guest)
{
    for (;;) {
        size_t count = guest->commands.count;
        AUTO_FREE struct pollfd *polled = allocate((count + 1) * sizeof *polled);
        for (size_t i = 0; i < count; i++)
            polled[i] = (struct pollfd){guest->commands.items[i].channel, POLLIN, 0};
        tunnel_wait(&guest->tunnel, polled, count, -1);
        for (size_t i = 0; i < count; i++)
            if (polled[i].revents)
                command_hear_init(&guest->commands.items[i], &guest->tunnel);
        hear_driver(guest);
        tend_commands(guest);
    }
}

// However busy the workload is, the driver's pulse must be answered.
static void take_precedence(void)
{
    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){1});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_OWN_FILES, MOST_OWN_FILES});
    signal(SIGPIPE, SIG_IGN);
}

static bool set_up(Guest *guest, Error *error)
{
    AUTO_CLOSE int file = open(BLUEPRINT_FILE, OPEN_TO_READ);
    if (!blueprint_read(file, &guest->blueprint))
        return fail(error, "cloche and cloche-guest are from different builds; reinstall both");
    umask(0);
    guest->cell.facts = &guest->blueprint.facts;
    int link = boot(&guest->blueprint, error);
    return link >= 0 && cell_prepare(&guest->cell, error) &&
           files_enter(&guest->blueprint, &guest->cell.scratch, error) &&
           tunnel_open(&guest->tunnel, link, &guest->blueprint, true, error);
}

int main(int count, char **words)
{
    if (getpid() == 1 && count && strcmp(words[0], INIT_NAME) == 0)
        init_serve();
    // Anywhere else, what follows would mount over and reboot its host.
    if (getpid() != 1 || !count || strcmp(words[0], "/init") != 0) {
        fputs("cloche-guest is booted by cloche, and does nothing alone\n", stderr);
        return 2;
    }
    static Guest guest;
    Error error;
    if (!set_up(&guest, &error))
        give_up(&error);
    take_precedence();
    serve(&guest);
}
