// Which program a thread belongs to. Programs are numbered from 1, in the order of their exec, and
// a process that has only forked belongs to its parent's.
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t process; // as the sandbox numbers it; 0 if it cannot be told
    int64_t born;
    int64_t program; // 0 for none
    char name[40];
} Descent;

typedef struct {
    pid_t thread;
    int64_t expires;
    Descent descent;
} RecentThread;

typedef struct {
    int proc;  // the sandbox's
    int depth; // of its PID namespace, from 1; 0 until it is known
    int64_t programs;
    RecentThread recent[32];
} Lineage;

// `thread` is as the supervisor numbers it, here and below.
Descent lineage_of(Lineage *lineage, pid_t thread);
pid_t lineage_thread_inside(Lineage *lineage, pid_t thread);
// The thread's process starts a program. `before` is what lineage_of gave.
Descent lineage_begin(Lineage *lineage, Descent before, const char *name);
