// The roots in transparency-dev/merkle's proof vectors. A program of its own, so that missing data
// skips nothing else. cloche makes no proofs, so those are not checked.
#include "record/merkle.h"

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

static void assert_root(const json_t *vector, const char *size_key, const char *root_key)
{
    size_t size = (size_t)json_number_value(json_object_get(vector, size_key));
    const char *encoded = json_string_value(json_object_get(vector, root_key));
    check(encoded && size <= COUNT(leaves), "a vector with %s %zu", size_key, size);
    unsigned char bytes[32];
    size_t length = 0;
    Merkle tree = {0};
    for (size_t i = 0; i < size; i++) {
        assert_int_equal(
            sodium_hex2bin(bytes, sizeof bytes, leaves[i], strlen(leaves[i]), NULL, &length, NULL),
            0);
        merkle_add(&tree, bytes, length);
    }
    assert_int_equal(sodium_base642bin(bytes, sizeof bytes, encoded, strlen(encoded), NULL, &length,
                                       NULL, sodium_base64_VARIANT_ORIGINAL),
                     0);
    Digest root = merkle_root(&tree);
    assert_owned(hex_encode(bytes, length), root.hex);
}

static void assert_roots(const char *file, const char *size_key, const char *root_key)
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
    size_t checked = 0;
    EACH (line, &lines) {
        // Some invalid vectors hold numbers too large for an integer.
        AUTO_JSON json_t *vector = json_loads(*line, JSON_DECODE_INT_AS_REAL, NULL);
        check(vector, "not JSON: %s", *line);
        if (json_is_false(json_object_get(vector, "wantErr")) &&
            same_text(json_string_value(json_object_get(vector, "desc")), "happy path")) {
            assert_root(vector, size_key, root_key);
            checked++;
        }
    }
    assert_true(checked >= 5);
}

TEST(inclusion_roots)
{
    assert_roots("inclusion.jsonl", "treeSize", "root");
}

TEST(consistency_roots)
{
    assert_roots("consistency.jsonl", "size1", "root1");
    assert_roots("consistency.jsonl", "size2", "root2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inclusion_roots),
        cmocka_unit_test(consistency_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
