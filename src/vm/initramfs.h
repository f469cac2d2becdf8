// The guest's first file system: its program, its modules and its blueprint, as a cpio archive.
#pragma once

#include "vm/machine.h"

// A memory file, or -1.
int initramfs_pack(const Machine *machine, const Buffer *blueprint, Error *error);
