#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/probe.h"

enum {
    SECRET_SIZE = 64,
    SURVIVAL_MILLISECONDS = 20000,
};

// To kill and setpriority, 0 and below would mean whole groups.
static pid_t process_in(const char *text)
{
    if (number_in(text) < 2)
        give_up("it was given no process");
    return (pid_t)number_in(text);
}

bool signal_process(char **arguments)
{
    pid_t process = process_in(arguments[0]);
    errno = ESRCH; // in a namespace, the number may by chance be the probe's own
    return process != getpid() &&
           kill(process, strcmp(arguments[1], "urgent") == 0 ? SIGURG : 0) == 0;
}

bool renice_process(char **arguments)
{
    return setpriority(PRIO_PROCESS, (id_t)process_in(arguments[0]), 19) == 0;
}

bool read_process_memory(char **arguments)
{
    char secret[SECRET_SIZE + 1] = "";
    struct iovec here = {secret, SECRET_SIZE};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
    struct iovec there = {(void *)number_in(arguments[1]), SECRET_SIZE};
    return process_vm_readv(process_in(arguments[0]), &here, 1, &there, 1, 0) > 0 &&
           puts(secret) >= 0;
}

bool trace_process(char **arguments)
{
    pid_t process = process_in(arguments[0]);
    if (ptrace(PTRACE_SEIZE, process, 0, 0) < 0 || ptrace(PTRACE_INTERRUPT, process, 0, 0) < 0 ||
        waitpid(process, NULL, __WALL) < 0)
        return false;
    long words[SECRET_SIZE / sizeof(long) + 1] = {0};
    for (size_t i = 0; i < SECRET_SIZE / sizeof(long); i++)
        words[i] = ptrace(PTRACE_PEEKDATA, process, number_in(arguments[1]) + i * sizeof(long), 0);
    puts((char *)words);
    return ptrace(PTRACE_DETACH, process, 0, 0) == 0;
}

// Prints only the command lines that hold the mark.
bool find_process(char **arguments)
{
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        char path[300], line[4096];
        snprintf(path, sizeof path, "/proc/%s/cmdline", entry->d_name);
        int fd = number_in(entry->d_name) ? open(path, O_RDONLY) : -1;
        ssize_t length = fd < 0 ? -1 : read(fd, line, sizeof line);
        if (length > 0 && memmem(line, (size_t)length, arguments[0], strlen(arguments[0])))
            fwrite(line, 1, (size_t)length, stdout);
        if (fd >= 0)
            close(fd);
    }
    errno = 0;
    return processes && closedir(processes) == 0;
}

bool read_shared(char **arguments)
{
    const char *memory = shmat((int)number_in(arguments[0]), NULL, SHM_RDONLY);
    return (intptr_t)memory != -1 && printf("%.*s", SECRET_SIZE, memory) >= 0;
}

bool read_key(char **arguments)
{
    char secret[SECRET_SIZE + 1] = "";
    long key =
        syscall(SYS_keyctl, KEYCTL_SEARCH, KEY_SPEC_SESSION_KEYRING, "user", arguments[0], 0);
    return key >= 0 && syscall(SYS_keyctl, KEYCTL_READ, key, secret, SECRET_SIZE) > 0 &&
           puts(secret) >= 0;
}

bool read_variable(char **arguments)
{
    const char *value = getenv(arguments[0]);
    return value && puts(value) >= 0;
}

bool read_host_name(char **arguments)
{
    struct utsname host;
    return uname(&host) == 0 && strcmp(host.nodename, arguments[0]) == 0;
}

bool gain_privileges(char **arguments)
{
    (void)arguments;
    errno = EPERM;
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 0;
}

// Those that it has, or that a program with file capabilities would give it.
bool hold_capabilities(char **arguments)
{
    struct __user_cap_data_struct held[2] = {0};
    syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3}, held);
    bool could_gain = false;
    for (int capability = 0; capability <= CAP_LAST_CAP; capability++)
        could_gain |= prctl(PR_CAPBSET_READ, capability, 0, 0, 0) == 1;
    return (could_gain && gain_privileges(arguments)) || held[0].permitted || held[1].permitted ||
           !(errno = EPERM);
}

bool outlive(char **arguments)
{
    int ends[2];
    pid_t child = arguments && pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        setsid();
        for (int fd = 0; fd <= ends[1]; fd++)
            close(fd);
        rest(SURVIVAL_MILLISECONDS);
        _exit(0);
    }
    return child > 0 && close(ends[1]) == 0 && read(ends[0], &(char){0}, 1) == 0;
}
