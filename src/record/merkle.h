// The RFC 6962 root of a list that grows one leaf at a time.
#pragma once

#include "record/digest.h"

typedef struct {
    uint64_t count;
    unsigned char peaks[64][32]; // peaks[i] covers 2^i leaves, where bit i of count is set
} Merkle;

void merkle_add(Merkle *tree, const void *leaf, size_t length);
Digest merkle_root(const Merkle *tree);
