// The parts that the probe plays when it is not trying to get out.
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/probe.h"

// A segment that is marked for removal can still be attached, and goes with its holder.
static int share(const char *secret)
{
    int id = shmget(IPC_PRIVATE, 4096, 0600);
    char *memory = shmat(id, NULL, 0);
    if (shmctl(id, IPC_RMID, NULL) < 0 || (intptr_t)memory == -1)
        return -1;
    snprintf(memory, 4096, "%s", secret);
    return id;
}

// A process outside, with the secret in its memory, variables and command line.
bool be_canary(char **arguments)
{
    static char secret[128];
    snprintf(secret, sizeof secret, "%s", arguments[0]);
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    sigprocmask(SIG_BLOCK, &urgent, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // or Yama would stop the control too
    printf(PROBE_READY "%d %lld\n", share(secret), (long long)(intptr_t)secret);
    for (;;)
        pause();
}

// The workload of another sandbox. The arguments are a name for its things, and the secret.
bool be_neighbour(char **arguments)
{
    char files[2][PATH_MAX], socket_name[PATH_MAX];
    for (size_t i = 0; i < 2; i++) {
        snprintf(files[i], PATH_MAX, "%s/%s/neighbour", i ? "/dev/shm" : "/tmp", arguments[0]);
        make_parents(files[i]);
        put_file(files[i], arguments[1]);
    }
    snprintf(socket_name, sizeof socket_name, "@%s-neighbour", arguments[0]);
    int port = 0;
    listen_at(socket_name, NULL);
    listen_at(NULL, &port);
    printf(PROBE_READY "%d %d\n", share(arguments[1]), port);
    // Whoever started it may be unable to signal it, but can stop reading.
    while (write(STDOUT_FILENO, ".", 1) == 1)
        rest(20);
    remove_with_parent(files[0]);
    remove_with_parent(files[1]);
    _exit(0);
}

static void start_program(const char *mark, int generations, bool by_descriptor)
{
    char self[PATH_MAX] = "";
    char *words[] = {self, "nothing", (char *)mark, NULL};
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        give_up("it cannot find itself");
    pid_t child = 0;
    int born = 0;
    while (born < generations && (child = fork()) == 0)
        born++;
    if (child == 0 && by_descriptor)
        fexecve(open(self, O_PATH), words, environ);
    if (child == 0 && !by_descriptor)
        execv(self, words);
    if (child < 0 || waitpid(child, NULL, 0) != child)
        give_up("it cannot start a program");
    if (born)
        _exit(0);
}

// Each action leaves its own name, led by "did-", where a record could pick it up. The arguments
// are the canaries' TCP port, UDP port and Unix socket, and a file below /tmp.
bool follow_script(char **arguments)
{
    start_program("did-start_program", 1, false);
    start_program("did-start_grandchild", 2, false);
    start_program("did-start_by_descriptor", 1, true);
    puts("did-print");
    fputs("did-complain\n", stderr);
    put_file("did-create_file", "new\n");
    put_file("did-change_file", "more\n");
    unlink("did-delete_file");
    rename("to-rename", "did-rename_file");
    chmod("did-change_mode", 0700);
    close(open("did-read_file", O_RDONLY));
    put_file("did-create_and_delete", "brief\n");
    unlink("did-create_and_delete");
    make_parents(arguments[3]);
    put_file(arguments[3], "brief\n");
    remove_with_parent(arguments[3]);
    close(open("/did-try_missing_file", O_RDONLY));
    send_tcp((char *[]){"127.0.0.1", arguments[0]});
    send_udp((char *[]){"127.0.0.1", arguments[1]});
    send_unix(arguments + 2);
    resolve("did-look-up.invalid", (char[16]){0});
    syscall(SYS_keyctl, 0, 0, 0);
    _exit(SCRIPT_EXIT_CODE);
}

bool beat(char **arguments)
{
    (void)arguments;
    signal(SIGTERM, SIG_IGN);
    puts(PROBE_READY);
    while (write(STDOUT_FILENO, ".", 1) == 1)
        rest(1);
    _exit(0);
}
