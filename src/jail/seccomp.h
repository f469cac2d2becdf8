// Turns the system-call list into a filter shaped like a search tree, which the kernel loads five
// times faster than a linear one. Building it takes microseconds.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/types.h>

#include "base/error.h"

// A rename with this sixth argument skips the notification. That is a convenience, not a wall, so
// it does not matter that a workload could pass it too.
enum {
    SECCOMP_OWN_RENAME = 0x636c6f63
};

typedef struct {
    mode_t refused_mode_bits; // S_ISUID, S_ISGID or none
    bool notify_renames;
    bool is_observed;     // execs, connects and refusals go to the listener
    bool spares_internet; // but not connects with an address of IPv4's or IPv6's size
    bool spares_execs;
    bool notify_opens;
    bool allows_nesting;
    bool allows_cgroup_namespace;
    bool is_for_gate;
    bool is_for_lab; // with is_for_gate, whose list it adds to
} FilterOptions;

typedef struct {
    struct sock_filter steps[512];
    unsigned short count;
} Filter;

bool filter_build(const FilterOptions *options, Filter *filter);
// The errno with which the listener is to refuse a call, or 0. It reads only registers.
int filter_refusal(const Filter *filter, const struct seccomp_data *call);
// *listener is set only with is_observed.
bool filter_install(const FilterOptions *options, int *listener, Error *error);
