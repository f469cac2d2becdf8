// The host's graphics devices, and what their drivers need inside.
#pragma once

#include "jail/gpu_driver.h"
#include "jail/handover.h"
#include "jail/stage.h"
#include "record/json.h"

typedef struct {
    Strings devices;
    Strings forbidden;    // devices that the caller may not open
    Strings kernel_paths; // under /sys
    Strings drivers;      // the kernel's, by name
    GpuDriver nvidia;
} Gpu;

// Fails if the host has none that the caller may use.
bool gpu_find(Gpu *gpu, Error *error);
// Fails if an image's user could not open the devices. The image's root keeps the caller's groups.
bool gpu_suit_account(const Gpu *gpu, const Identity *identity, Account *account, Error *error);
// `has_image`: the root lacks the host's /usr, and so its driver libraries.
bool gpu_show(Stage *stage, const Gpu *gpu, bool has_image, Error *error);
void gpu_add_orders(const Gpu *gpu, bool has_image, Orders *orders);
// Adds the controls that it makes weaker.
void gpu_add_controls(const Gpu *gpu, json_t *controls);
// For the start event.
json_t *gpu_describe(const Gpu *gpu);
void gpu_free(Gpu *gpu);
