#include "supervisor/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

// Plain text, a visible cursor, normal keys, and no mouse, focus or paste reports.
static const char plain_modes[] = "\033[0m\033[?25h\033[?1l\033>\033[?1000l\033[?1002l\033[?"
                                  "1003l\033[?1004l\033[?1006l\033[?2004l";
static const char other_screen[] = "\033[?1049h";
static const char first_screen[] = "\033[?1049l";

bool in_foreground(int fd)
{
    pid_t group = tcgetpgrp(fd);
    return group < 0 || group == getpgrp(); // job control governs only a controlling terminal
}

static bool still_raw(const Terminal *terminal)
{
    struct termios now;
    return tcgetattr(terminal->fd, &now) == 0 && now.c_lflag == terminal->raw.c_lflag &&
           now.c_oflag == terminal->raw.c_oflag;
}

// Waits for the supervisor's end of a pipe to close. A shell may have set the terminal itself by
// then.
static _Noreturn void guard(Terminal *terminal, int pipe)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    dup2(terminal->fd, STDIN_FILENO);
    terminal->fd = STDIN_FILENO;
    dup2(pipe, STDOUT_FILENO);
    close_range(STDERR_FILENO, ~0U, 0);
    char unused;
    if (read(STDOUT_FILENO, &unused, 1) == 0 && still_raw(terminal))
        tcsetattr(terminal->fd, TCSANOW, &terminal->saved);
    _exit(0);
}

static void start_guard(Terminal *terminal)
{
    int ends[2];
    if (terminal->guard > 0 || pipe2(ends, O_CLOEXEC) < 0)
        return;
    terminal->guard = fork();
    if (terminal->guard == 0)
        guard(terminal, ends[0]);
    close(ends[0]);
    terminal->guard_pipe = ends[1];
}

void terminal_take(Terminal *terminal)
{
    if (terminal->is_raw || !in_foreground(terminal->fd) ||
        tcgetattr(terminal->fd, &terminal->saved) < 0)
        return;
    terminal->raw = terminal->saved;
    cfmakeraw(&terminal->raw);
    if (terminal->keeps_output_modes)
        terminal->raw.c_oflag = terminal->saved.c_oflag;
    start_guard(terminal);
    terminal->is_raw = tcsetattr(terminal->fd, TCSANOW, &terminal->raw) == 0;
}

void terminal_release(Terminal *terminal)
{
    if (terminal->is_raw)
        tcsetattr(terminal->fd, TCSANOW, &terminal->saved);
    terminal->is_raw = false;
}

void terminal_note_output(Terminal *terminal, const char *bytes, size_t length)
{
    size_t size = strlen(other_screen);
    for (const char *at = bytes, *end = bytes + length;
         (at = memmem(at, (size_t)(end - at), other_screen, size - 1)); at++)
        if (at + size <= end)
            terminal->on_other_screen = at[size - 1] == other_screen[size - 1];
}

void terminal_close(Terminal *terminal, bool abrupt)
{
    if (terminal->is_raw && terminal->on_other_screen)
        write_all(terminal->fd, first_screen, strlen(first_screen));
    if (terminal->is_raw && (abrupt || terminal->on_other_screen))
        write_all(terminal->fd, plain_modes, strlen(plain_modes));
    terminal_release(terminal);
    if (terminal->guard > 0) {
        close(terminal->guard_pipe);
        waitpid(terminal->guard, NULL, 0);
    }
    terminal->guard = 0;
}

void terminal_copy_size(int from, int to)
{
    struct winsize size;
    if (ioctl(from, TIOCGWINSZ, &size) == 0)
        ioctl(to, TIOCSWINSZ, &size);
}
