// The plan of which host paths appear in the sandbox, where, and with what hidden.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "jail/mount_table.h"
#include "policy/policy.h"

// Set-up builds in a file system mounted here. It exists everywhere, and is never shared.
#define STAGE_PATH "/dev/pts"
// Under a virtual machine, where QEMU's sandbox has the workload's root.
#define GUEST_ROOT "/guest"
#define KVM_DEVICE "/dev/kvm"

typedef enum {
    SHARE_SYSTEM,
    SHARE_READ_ONLY,
    SHARE_WRITE_THROUGH,
    SHARE_COPY_ON_WRITE,
} ShareKind;

typedef struct {
    ShareKind kind;
    char *source; // with links resolved
    char *destination;
    struct stat status;
    // These three are relative to the source.
    Strings hidden;    // at the user's wish
    Strings reserved;  // cloche's state and key, always hidden
    Strings launchers; // cloche's programs, never writable
} Share;

typedef enum {
    LOOKOUT_WATCH,
    LOOKOUT_TRIPWIRE,
    LOOKOUT_DECOY,
    LOOKOUT_MASK, // a stand-in that nobody watches
} LookoutKind;

typedef struct {
    LookoutKind kind;
    Reaction then;
    const char *path; // as the policy has it; several lookouts may share one
    const char *text; // a decoy's or a mask's
    size_t length;
    char *source;
    char *inside;
    bool is_folder;
} Lookout;

typedef struct {
    LIST(Share) shares;     // a parent before what is mounted in it
    const Share *workspace; // or NULL
    LIST(Lookout) lookouts;
    LIST(Buffer) masked; // the copy for each mask
    const MountTable *mounts;
    const char *image_home; // NULL unless an image takes the place of the host's system
    Strings hidden;         // absolute, in each spelling
    Strings reserved;
    Strings launchers;
} View;

// The caller fills in `mounts`, `image_home`, `reserved` and `launchers` first.
bool view_plan(View *view, const Policy *policy, Error *error);
// Describes one more host path by the same rules. False if it is wholly hidden.
bool view_describe(const View *view, Share *share);
bool view_hides(const View *view, const char *host_path);
// The host path that appears at `inside`, or NULL.
char *view_source_of(const View *view, const char *inside);
bool view_writes_through(const View *view);
void share_free(Share *share);
void view_free(View *view);

// Top-level folders of the host that hold its programs and libraries. NULL ends the list.
extern const char *const system_folders[];
