// busctl does the talking: linking libsystemd would slow every start, on every host.
#include "jail/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

static bool call_quietly(char *const arguments[], char *const environment[])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    pid_t pid;
    int status = -1;
    if (posix_spawn(&pid, arguments[0], &actions, NULL, arguments, environment) == 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

bool scope_request(const char *unit, Error *error)
{
    if (access("/run/systemd/system", F_OK) < 0)
        return fail(error,
                    "the caller's cgroup is not delegated, and there is no systemd to ask for one");
    bool as_user = geteuid() != 0;
    const char *named = getenv("XDG_RUNTIME_DIR");
    AUTO_FREE char *bus = named ? format("%s/bus", named) : format("/run/user/%u/bus", geteuid());
    if (as_user && access(bus, W_OK) < 0)
        return fail(error, "this user has no systemd session bus; install dbus-user-session, and "
                           "log in or run: loginctl enable-linger");
    AUTO_FREE char *address = format("DBUS_SESSION_BUS_ADDRESS=unix:path=%s", bus);
    AUTO_FREE char *pid = format("%d", getpid());
    // clang-format off
    char *const arguments[] = {
        "/usr/bin/busctl", as_user ? "--user" : "--system", "--timeout=5", "call",
        "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
        "StartTransientUnit", "ssa(sv)a(sa(sv))", (char *)unit, "fail", "3",
        "PIDs", "au", "1", pid,
        "Delegate", "b", "true",
        "CollectMode", "s", "inactive-or-failed",
        "0", NULL,
    };
    // clang-format on
    return call_quietly(arguments, (char *const[]){address, NULL}) ||
           fail(error, "systemd refused a scope; check that this works: systemd-run %s--scope true",
                as_user ? "--user " : "");
}
