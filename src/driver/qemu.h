// The QEMU process, and what its console tells of a guest's end.
#pragma once

#include "base/buffer.h"
#include "jail/handover.h"

typedef struct {
    pid_t process; // 0 once it is reaped
    int console;   // -1 once it has closed that
    int status;
    Buffer said; // the console's last part
} Qemu;

// Yields the driver's end of the link, or -1.
int qemu_start(Qemu *qemu, Orders *orders, const PassedFds *parts, Error *error);
void qemu_listen(Qemu *qemu);
// By a pause, or to hold it to its share of processor time.
bool qemu_is_held(const Qemu *qemu);
void qemu_end(Qemu *qemu);
// Gives it a moment to end by itself first.
void qemu_await_end(Qemu *qemu);
// Why it ended of its own accord.
void qemu_explain_end(const Qemu *qemu, Error *error);
// Adds the console's last words, if there were any.
void qemu_quote_console(const Qemu *qemu, Error *error);
