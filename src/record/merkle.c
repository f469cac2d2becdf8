#include "record/merkle.h"

#include <string.h>

static void hash_tagged(unsigned char tag, const void *bytes, size_t length, unsigned char node[32])
{
    Sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, &tag, 1);
    sha256_add(&hash, bytes, length);
    sha256_end_raw(&hash, node);
}

static void join_left(const unsigned char left[32], unsigned char node[32])
{
    unsigned char pair[64];
    memcpy(pair, left, 32);
    memcpy(pair + 32, node, 32);
    hash_tagged(1, pair, sizeof pair, node);
}

void merkle_add(Merkle *tree, const void *leaf, size_t length)
{
    unsigned char node[32];
    hash_tagged(0, leaf, length, node);
    int level = 0;
    for (; tree->count >> level & 1; level++)
        join_left(tree->peaks[level], node);
    memcpy(tree->peaks[level], node, 32);
    tree->count++;
}

Digest merkle_root(const Merkle *tree)
{
    if (!tree->count)
        return sha256_bytes("", 0);
    int level = __builtin_ctzll(tree->count);
    unsigned char node[32];
    memcpy(node, tree->peaks[level], 32);
    while (++level < 64)
        if (tree->count >> level & 1)
            join_left(tree->peaks[level], node);
    return digest_from_raw(node);
}
