// A /sys that holds only what GPU libraries read.
#pragma once

#include "jail/stage.h"

#define NVIDIA_CARDS "/sys/bus/pci/drivers/nvidia/*:*"

// Adds the paths that describe these devices, and the names of their kernel drivers.
void gpu_sysfs_find(const Strings *devices, Strings *paths, Strings *drivers);
bool gpu_sysfs_show(Stage *stage, const Strings *paths, Error *error);
