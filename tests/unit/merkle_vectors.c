// transparency-dev/merkle's proof vectors. A program of its own, so that missing data skips nothing
// else.
#include "ledger/proof.h"

#include "base/text.h"
#include "record/json.h"
#include "support.h"

// The vectors hold only hashes. Those called "happy path" are over these leaves, Certificate
// Transparency's usual ones; the other valid vectors have made-up roots.
static const char *const leaves[] = {"",
                                     "00",
                                     "10",
                                     "2021",
                                     "3031",
                                     "40414243",
                                     "5051525354555657",
                                     "606162636465666768696a6b6c6d6e6f"};

static uint64_t count_at(const json_t *vector, const char *key)
{
    double count = json_number_value(json_object_get(vector, key));
    return count >= 0x1p64 ? UINT64_MAX : (uint64_t)count;
}

// A Hash has 32 bytes by its type. One of another length stands in as a digest of its text, which
// keeps equal ones equal.
static Hash hash_of(const json_t *encoded)
{
    const char *text = json_is_string(encoded) ? json_string_value(encoded) : "";
    AUTO_BUFFER Buffer bytes = buffer_with_maximum(KIB);
    assert_true(from_base64(text, &bytes));
    Hash hash = leaf_hash(text, strlen(text));
    if (bytes.length == sizeof hash)
        memcpy(&hash, bytes.data, sizeof hash);
    return hash;
}

// Through the reader of proofs, which must refuse a hash of another length.
static bool read_hashes(const json_t *list, Proof *proof)
{
    AUTO_JSON json_t *path = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        AUTO_BUFFER Buffer bytes = buffer_with_maximum(KIB);
        assert_true(from_base64(json_string_value(json_array_get(list, i)), &bytes));
        AUTO_FREE char *hex = hex_encode(buffer_text(&bytes), bytes.length);
        json_array_append_new(path, json_string(hex));
    }
    return proof_from_json(path, proof);
}

static void assert_root(const json_t *vector, const char *size_key, const char *root_key)
{
    if (!same_text(json_text_at(vector, "desc"), "happy path"))
        return;
    size_t size = count_at(vector, size_key);
    check(size <= COUNT(leaves), "a vector with %s %zu", size_key, size);
    Merkle tree = {0};
    for (size_t i = 0; i < size; i++) {
        unsigned char bytes[32];
        size_t length = 0;
        assert_int_equal(
            sodium_hex2bin(bytes, sizeof bytes, leaves[i], strlen(leaves[i]), NULL, &length, NULL),
            0);
        merkle_add(&tree, bytes, length);
    }
    Hash root = tree_root(&tree), expected = hash_of(json_at(vector, root_key));
    assert_memory_equal(&root, &expected, sizeof root);
}

static bool accepts_inclusion(const json_t *vector)
{
    AUTO_JSON json_t *ends =
        json_pack("[OO]", json_at(vector, "leafHash"), json_at(vector, "root"));
    Proof proof, pair;
    bool holds = read_hashes(ends, &pair) && read_hashes(json_at(vector, "proof"), &proof) &&
                 inclusion_holds(count_at(vector, "leafIdx"), count_at(vector, "treeSize"),
                                 pair.hashes[0], &proof, pair.hashes[1]);
    if (holds)
        assert_root(vector, "treeSize", "root");
    return holds;
}

static bool accepts_consistency(const json_t *vector)
{
    Proof proof;
    bool holds = read_hashes(json_at(vector, "proof"), &proof) &&
                 consistency_holds(count_at(vector, "size1"), count_at(vector, "size2"),
                                   hash_of(json_at(vector, "root1")), &proof,
                                   hash_of(json_at(vector, "root2")));
    if (holds) {
        assert_root(vector, "size1", "root1");
        assert_root(vector, "size2", "root2");
    }
    return holds;
}

static void assert_verdicts(const char *file, bool (*accepts)(const json_t *vector))
{
    const char *data = getenv("CLOCHE_TEST_DATA");
    char path[4096];
    snprintf(path, sizeof path, "%s/merkle/%s", data ? data : "../shared/data", file);
    if (access(path, F_OK) < 0)
        skip_because("no %s (set CLOCHE_TEST_DATA)", path);
    AUTO_BUFFER Buffer text = buffer_with_maximum(MIB);
    Error error;
    check(read_file(AT_FDCWD, path, &text, &error), "%s", error.text);
    AUTO_STRINGS Strings lines = strings_split(buffer_text(&text), "\n");
    EACH (line, &lines) {
        // Some invalid vectors hold numbers too large for an integer.
        AUTO_JSON json_t *vector = json_loads(*line, JSON_DECODE_INT_AS_REAL, NULL);
        check(vector, "not JSON: %s", *line);
        check(accepts(vector) == json_is_false(json_at(vector, "wantErr")), "%s", *line);
    }
    assert_true(lines.count >= 50);
}

TEST(inclusion_vectors)
{
    assert_verdicts("inclusion.jsonl", accepts_inclusion);
}

TEST(consistency_vectors)
{
    assert_verdicts("consistency.jsonl", accepts_consistency);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inclusion_vectors),
        cmocka_unit_test(consistency_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
