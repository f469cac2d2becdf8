// The caller's terminal, while a workload is driven through a private one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <termios.h>

typedef struct {
    int fd;
    bool keeps_output_modes;
    bool is_raw;
    bool on_other_screen; // the workload switched to the alternate screen
    struct termios saved;
    struct termios raw;
    pid_t guard;
    int guard_pipe;
} Terminal;

bool in_foreground(int fd);
// Passes every key through, if this process is in the foreground. Until terminal_close, the
// settings come back even if the process is killed.
void terminal_take(Terminal *terminal);
void terminal_release(Terminal *terminal);
void terminal_note_output(Terminal *terminal, const char *bytes, size_t length);
// `abrupt`: the workload had no chance to undo its own screen modes.
void terminal_close(Terminal *terminal, bool abrupt);
void terminal_copy_size(int from, int to);
