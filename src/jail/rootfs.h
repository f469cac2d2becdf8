// The parts of the root that every sandbox has, and the step into it.
#pragma once

#include "jail/handover.h"
#include "jail/stage.h"

#define TRUSTED_BUNDLE_PATH "/etc/cloche/roots.pem"
#define EXTRA_ROOTS_PATH "/etc/cloche/extra-roots.pem"
#define GIT_SETTINGS_PATH "/etc/gitconfig"
// Where distributions keep their root certificates. NULL ends the list.
extern const char *const system_bundles[];

// An image, or system programs and a minimal /etc; then /proc, /dev, and the private /tmp and
// /dev/shm.
bool rootfs_build(Stage *stage, Error *error);
// A named home; else the image's own, or a private one.
bool rootfs_show_home(Stage *stage, Error *error);
// Adds the paths of those that may be written.
void rootfs_writable(const Identity *identity, Strings *paths);
// Writes the files that the orders hold.
bool rootfs_furnish(Stage *stage, const Orders *orders, Error *error);
// Nothing more can be added to the root after this.
bool rootfs_seal(Stage *stage, Error *error);
// Builds a root for QEMU around the finished one, which then lies at GUEST_ROOT.
bool rootfs_enclose(Stage *stage, bool with_kvm, Error *error);
// Moves into the root, and lets go of the host's mounts.
bool rootfs_enter(Stage *stage, Error *error);
