// Every proof that is generated holds, and none holds once any part of it is changed.
#include "ledger/entry.h"

#include "support.h"

enum {
    EVERY_SIZE_UP_TO = 40,
    LARGE_TREES = 30,
};

static Hash leaf_at(uint64_t index)
{
    return leaf_hash(&index, sizeof index);
}

// By the records' own tree, which shares no step with the proofs.
static Hash root_of(uint64_t size)
{
    Merkle tree = {0};
    for (uint64_t i = 0; i < size; i++)
        merkle_add(&tree, &i, sizeof i);
    return tree_root(&tree);
}

static void generate(uint64_t index, uint64_t size, Proof *inclusion, Proof *consistency)
{
    Subtrees wanted = {0};
    plan_inclusion(index, size, inclusion, &wanted);
    plan_consistency(index + 1, size, consistency, &wanted);
    subtrees_order(&wanted);
    Merkle tree = {0};
    for (uint64_t i = 0; i < size; i++) {
        subtrees_fill(&wanted, &tree, leaf_at(i));
        tree_add(&tree, leaf_at(i));
    }
    assert_int_equal(wanted.count, 0);
    free(wanted.items);
}

// Changes a hash, or adds or drops the last.
static Proof spoiled(Proof proof, uint64_t *seed)
{
    size_t way = proof.count ? random_below(seed, 3) : 0;
    if (way == 0)
        proof.hashes[proof.count++] = leaf_at(0);
    else if (way == 1)
        proof.count--;
    else
        proof.hashes[random_below(seed, proof.count)].bytes[random_below(seed, 32)] ^= 1;
    return proof;
}

static void check_proofs(uint64_t index, uint64_t size, uint64_t *seed)
{
    Proof inclusion, consistency;
    generate(index, size, &inclusion, &consistency);
    Hash leaf = leaf_at(index), earlier = root_of(index + 1), root = root_of(size),
         other = leaf_at(size);
    Proof bad_inclusion = spoiled(inclusion, seed), bad_consistency = spoiled(consistency, seed);
    check(inclusion_holds(index, size, leaf, &inclusion, root) &&
              !inclusion_holds(index, size, leaf, &bad_inclusion, root) &&
              !inclusion_holds(index, size, other, &inclusion, root) &&
              !inclusion_holds(index ^ 1, size, leaf, &inclusion, root),
          "leaf %zu of %zu", (size_t)index, (size_t)size);
    check(consistency_holds(index + 1, size, earlier, &consistency, root) &&
              !consistency_holds(index + 1, size, earlier, &bad_consistency, root) &&
              !consistency_holds(index + 1, size, other, &consistency, root) &&
              !consistency_holds(index + 1, size, earlier, &consistency, other),
          "from %zu to %zu", (size_t)index + 1, (size_t)size);
}

TEST(generated_proofs_hold_and_changed_ones_do_not)
{
    uint64_t seed = 1;
    for (uint64_t size = 1; size <= EVERY_SIZE_UP_TO; size++)
        for (uint64_t index = 0; index < size; index++)
            check_proofs(index, size, &seed);
    for (int i = 0; i < LARGE_TREES; i++) {
        uint64_t size = 1 + random_below(&seed, 3000);
        check_proofs(random_below(&seed, size), size, &seed);
    }
}

TEST(a_text_cannot_pose_as_another_field)
{
    const char *trial = "\xc3\xa9\",\"run\":\"forged";
    AUTO_BUFFER Buffer line = buffer_with_maximum(LONGEST_ENTRY);
    assert_true(entry_write(&line, 7, &(Hash){{1}}, "start",
                            json_pack("{ss ss si}", "trial", trial, "run", "real", "index", 9)));
    Entry entry;
    assert_true(entry_parse(line.data, line.length - 1, &entry));
    assert_int_equal(entry.index, 7);
    char text[64];
    ENTRY_TEXT(&entry, "run", text);
    assert_string_equal(text, "real");
    ENTRY_TEXT(&entry, "trial", text);
    assert_string_equal(text, trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_proofs_hold_and_changed_ones_do_not),
        cmocka_unit_test(a_text_cannot_pose_as_another_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
