#include "record/merkle.h"

#include "support.h"

enum {
    MOST_LEAVES = 70
};

// Leaf i is i bytes, each of value i.
static size_t make_leaf(size_t index, unsigned char *bytes)
{
    memset(bytes, (int)index, index);
    return index;
}

// MTH, as RFC 6962 section 2.1 defines it.
static void tree_hash(size_t first, size_t count, unsigned char hash[32])
{
    unsigned char input[1 + MOST_LEAVES] = {0};
    size_t length = count == 1 ? 1 + make_leaf(first, input + 1) : 0;
    if (count > 1) {
        size_t split = 1;
        while (split * 2 < count)
            split *= 2;
        input[0] = 1;
        tree_hash(first, split, input + 1);
        tree_hash(first + split, count - split, input + 33);
        length = 65;
    }
    crypto_hash_sha256(hash, input, length);
}

TEST(agrees_with_the_recursive_definition)
{
    Merkle tree = {0};
    for (size_t count = 0; count <= MOST_LEAVES; count++) {
        unsigned char hash[32];
        tree_hash(0, count, hash);
        Digest expected = digest_from_raw(hash);
        Digest root = merkle_root(&tree);
        check(same_text(root.hex, expected.hex) && tree.count == count, "%zu leaves", count);
        unsigned char leaf[MOST_LEAVES];
        merkle_add(&tree, leaf, make_leaf(count, leaf));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_recursive_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
