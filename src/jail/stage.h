// The mount operations that set-up is made of. They run in the sandbox's new mount namespace,
// before the workload exists; the working folder is the stage.
#pragma once

#include "jail/identity.h"
#include "jail/view.h"

#define STAGE_ROOT "new"

typedef struct ImageRoot ImageRoot;

typedef struct {
    const Identity *identity;
    const View *view;
    const ImageRoot *image; // or NULL
    bool accepts_masks;     // the user will take a hide that a host's rename can undo
    bool has_terminal;
    bool is_nested;
    bool is_for_guest;      // the root is a virtual machine's
    const char *named_home; // on the host, or NULL
    int64_t capacity;
    int storage;        // one tmpfs for all that the workload writes in memory
    int skeleton;       // the root's own folders, seen without what is mounted on them
    int root;           // the sandbox's future root
    bool mounts_shares; // the root's own parts are done
    unsigned names_used;
    unsigned built; // BUILT_* bits
} Stage;

bool stage_open(Stage *stage, Error *error);
// Begins an empty root, from a new folder of that name.
bool stage_open_root(Stage *stage, const char *name, Error *error);
// A plain bind, for the root's own parts: nothing else has been mounted on the way to them. In an
// image, this and the link follow the image's links only within the root.
bool stage_bind_part(const Stage *stage, const char *source, const char *destination,
                     bool is_folder);
bool stage_link(const Stage *stage, const char *path, const char *target);
// Adds to the room in storage, for what is there before the workload starts.
bool stage_grow(Stage *stage, int64_t bytes, Error *error);
// Opens a path inside the sandbox. An image's link must not steer a mount over /proc, which the
// supervisor reads: EXDEV if one leads to another mount, or to the root itself.
int stage_find(const Stage *stage, const char *path);
// Opens the path inside the sandbox that a mount goes on, creating it if it is missing.
int stage_target(Stage *stage, const char *destination, bool is_folder, Error *error);
// Mounts `source`, with all that is mounted beneath it, and adds the MOUNT_ATTR_* `attributes`.
bool stage_bind(int source, int target, unsigned attributes);
bool mount_restrict(int folder, const char *path, unsigned attributes, bool recursive);

// Opens a host path. For a root caller, its owner's files are the workload's through the result;
// *is_owned is false if the file system cannot do that, and the path is then opened as it is.
int stage_source(Stage *stage, const char *path, bool *is_owned, Error *error);

// A layer that whites out `paths` of `source`. Unlike a mount over a file, it holds whatever the
// host does to them later.
int stage_whiteouts(Stage *stage, int source, const Strings *paths, Error *error);
// `top` may be -1, and so may `upper` and `work`, for a read-only overlay. Leaves errno set.
bool mount_overlay(int top, int bottom, int upper, int work, bool user_xattrs, int target);
