#include "record/merkle.h"

#include <string.h>

static void join_left(const unsigned char left[32], unsigned char node[32])
{
    unsigned char pair[65] = {1};
    memcpy(pair + 1, left, 32);
    memcpy(pair + 33, node, 32);
    crypto_hash_sha256(node, pair, sizeof pair);
}

void merkle_add(Merkle *tree, const void *leaf, size_t length)
{
    unsigned char node[32];
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, (const unsigned char[]){0}, 1);
    crypto_hash_sha256_update(&state, leaf, length);
    crypto_hash_sha256_final(&state, node);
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
