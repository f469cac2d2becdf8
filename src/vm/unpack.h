// An emulated guest takes ten seconds to decompress its kernel, so the host does it once. Such a
// kernel is not placed at a random address.
#pragma once

#include "record/digest.h"

// `packed` holds an x86 boot image, with that digest. Yields the kernel within, kept in the state
// folder; or -1 if there is none that QEMU can start, or no program to decompress it.
int kernel_unpack(int state_folder, int packed, const Digest *digest);
