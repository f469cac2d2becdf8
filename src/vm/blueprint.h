// What the guest is to build around the workload. It comes from the supervisor, and is trusted.
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "net/address.h"

// Its files in the initial file system.
#define BLUEPRINT_FILE "blueprint"
#define MODULE_PREFIX "module-"

// Two views of the same root. The guest may cache the first, which the host does not change.
#define CACHED_TAG "cached"
#define LIVE_TAG "live"

// QEMU's own network, from ranges that are set aside and lead nowhere.
#define GUEST_NETWORK "192.0.0.0/29"
#define GUEST_ROUTER "192.0.0.2"
#define GUEST_ADDRESS "192.0.0.4"
#define GUEST_NETWORK_6 "2001:2:0:1::/64"
#define GUEST_ROUTER_6 "2001:2:0:1::2"
#define GUEST_ADDRESS_6 "2001:2:0:1::4"

// The driver's descriptors come in this order. QEMU gets the first two, and then its link.
enum {
    MACHINE_KERNEL,
    MACHINE_INITRAMFS,
    MACHINE_BLUEPRINT,
    MACHINE_ORDERS,
    MACHINE_PARTS,
    QEMU_KERNEL_FD = 20,
    QEMU_INITRAMFS_FD,
    QEMU_LINK_FD,
};

typedef struct {
    uint32_t uid;
    uint32_t gid;
    uint64_t capabilities;
    int64_t memory;
    int64_t pids;
    int64_t disk;
    char hostname[16];
    uint32_t creation_mask;
    int boot_patience; // in seconds, as is the next
    int pulse_patience;
    bool has_network;
    bool has_writable_root;
} GuestFacts;

typedef struct {
    char *path;
    bool is_live;
} GuestMount;

// A port of one side's loopback that leads to the same port of the other's.
typedef struct {
    Endpoint endpoint;
    bool leads_in;
} Passage;

typedef struct {
    GuestFacts facts;
    LIST(GuestMount) mounts; // a parent before what is mounted in it
    LIST(Passage) passages;
} Blueprint;

void blueprint_write(const Blueprint *blueprint, Buffer *bytes);
// From the file's start.
bool blueprint_read(int fd, Blueprint *blueprint);
void blueprint_free(Blueprint *blueprint);
