// Uses a table of its own: the policy's looks at the file system.
#include "config/yaml.h"

#include "base/clock.h"
#include "base/text.h"
#include "support.h"

typedef struct {
    bool quiet;
    char *name;
    Strings paths, env;
    int mode;
    int64_t memory, timeout, pids, cpus;
} Settings;

#define AT(member) offsetof(Settings, member)
static const Field fields[] = {
    {"be-quiet", FIELD_SWITCH, AT(quiet)},
    {"name", FIELD_TEXT, AT(name), "NAME"},
    {"paths", FIELD_LIST, AT(paths), "PATH"},
    {"env", FIELD_LIST, AT(env), "NAME", .takes_pairs = true},
    {"mode", FIELD_CHOICE, AT(mode), "ask|keep"},
    {"memory", FIELD_SIZE, AT(memory), "SIZE", .least = 1024},
    {"timeout", FIELD_DURATION, AT(timeout), "TIME"},
    {"pids", FIELD_COUNT, AT(pids), "N", .most = 1000},
    {"cpus", FIELD_THOUSANDTHS, AT(cpus), "N"},
    {NULL},
};

static const char *const samples[] = {
    ("# all kinds\nBe_Quiet: yes\nname: \"caf\\u00e9\"\npaths:\n  - a\n  - 'b c'\n"
     "env:\n  A: b\n  C:\nmode: keep\nmemory: 2M\ntimeout: 1m\npids: 64\ncpus: 1.5\n"),
    "%YAML 1.1\n---\n{name: &x !!str y, paths: [a, b], env: {A: b}, pids: 7}\n...\n",
    "name: |\n  two\n  lines\npaths: >-\n  folded\n? env\n: [A=b]\n",
};

// Frees `contents`.
static bool accepts(Buffer contents, Error *error)
{
    Settings settings = {0};
    bool ok = yaml_read_fields("f", &contents, fields, &settings, error);
    assert_in_range(settings.pids, 0, 1000);
    assert_in_range(settings.mode, 0, 2);
    assert_true(!settings.memory || settings.memory >= 1024);
    fields_free(fields, &settings);
    buffer_free(&contents);
    return ok;
}

TEST(reads_every_kind_of_field)
{
    AUTO_BUFFER Buffer contents = buffer_of_text(samples[0]);
    Settings settings = {0};
    Error error;
    check(yaml_read_fields("f", &contents, fields, &settings, &error), "%s", error.text);
    assert_true(settings.quiet);
    assert_text(settings.name, "caf\xc3\xa9");
    assert_owned(strings_join(&settings.paths, "|"), "a|b c");
    assert_owned(strings_join(&settings.env, "|"), "A=b|C");
    assert_int_equal(settings.mode, 2);
    assert_int_equal(settings.memory, 2 * MIB);
    assert_int_equal(settings.timeout, 60 * SECOND);
    assert_int_equal(settings.pids, 64);
    assert_int_equal(settings.cpus, 1500);
    fields_free(fields, &settings);
    EACH_OF (sample, samples)
        check(accepts(buffer_of_text(*sample), &error), "%s", error.text);
    check(accepts(buffer_of_text("{}"), &error), "%s", error.text);
}

TEST(errors_say_where_and_what)
{
    static const char *const cases[][3] = {
        {"pids: 1\nmemroy: 1M\n", "f:2:1", "did you mean 'memory'"},
        {"pids: 1\npids: 2\n", "f:2:1", "first set on line 1"},
        {"env: {A: b, A: c}\n", "f:1:13", "duplicate key 'A'"},
        {"pids: 1001\n", "f:1:7", "above the most"},
        {"name: &a x\npaths: *a\n", "f:2:8", "aliases"},
        {"paths: [[a]]\n", "f:1:9", "not a list"},
        {"name: \"a\\0b\"\n", "f:1:7", "NUL"},
        {"pids: 1\nname: \xff\n", "f:2:7", "UTF-8"},
        {"pids: 1\n---\ncpus: 1\n", "f:3:1", "second document"},
        {"pids:1\n", "f:1:1", "space after the colon"},
    };
    EACH_OF (one, cases) {
        Error error;
        check(!accepts(buffer_of_text((*one)[0]), &error), "accepted %s", (*one)[0]);
        check(starts_with(error.text, (*one)[1]), "not at %s: %s", (*one)[1], error.text);
        assert_contains(error.text, (*one)[2]);
    }
}

// Replaces a short stretch, perhaps an empty one.
static void mutate(Buffer *text, uint64_t *seed)
{
    static const char *const tokens[] = {"[",        "]",
                                         "{",        "}",
                                         ": ",       "- ",
                                         ", ",       "? ",
                                         "\n",       "\t",
                                         "'",        "\"",
                                         "\\",       "#",
                                         "&x ",      "*x",
                                         "!!",       "|",
                                         "%s",       "\n---\n",
                                         "\xff\xfe", "99999999999999999999"};
    size_t at = random_below(seed, text->length + 1);
    size_t end = at + random_below(seed, 4);
    end = end < text->length ? end : text->length;
    Buffer result = buffer_of(text->data, at);
    size_t from = random_below(seed, text->length);
    switch (random_below(seed, 8)) {
    case 0:
        end = text->length;
        break;
    case 1:
        buffer_add(&result, text->data + from, random_below(seed, text->length - from));
        break;
    case 2:
    case 3:
        buffer_add(&result, &(char){(char)random_below(seed, 256)}, 1);
        break;
    case 4:
        break;
    default:
        buffer_add_text(&result, tokens[random_below(seed, COUNT(tokens))]);
    }
    buffer_add(&result, text->data + end, text->length - end);
    buffer_free(text);
    *text = result;
}

static bool starts_with_place(const char *text)
{
    char *end = NULL;
    return starts_with(text, "f:") && strtol(text + 2, &end, 10) > 0 && *end == ':' &&
           strtol(end + 1, &end, 10) > 0 && *end == ':';
}

// Leaks show in the build with AddressSanitizer.
TEST(mutated_files_are_read_or_refused_with_a_place)
{
    enum {
        ROUNDS = 6000
    };
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Buffer text = buffer_of_text(samples[random_below(&seed, COUNT(samples))]);
        for (size_t left = 1 + random_below(&seed, 3); left; left--)
            mutate(&text, &seed);
        Error error = {0};
        bool ok = accepts(text, &error);
        check(ok || starts_with_place(error.text), "round %d: %s", round, error.text);
        accepted += ok;
    }
    // Both outcomes must be common, or the loop tests little.
    assert_in_range(accepted, ROUNDS / 20, ROUNDS - ROUNDS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_kind_of_field),
        cmocka_unit_test(errors_say_where_and_what),
        cmocka_unit_test(mutated_files_are_read_or_refused_with_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
