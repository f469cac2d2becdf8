#include "base/places.h"
#include "base/text.h"
#include "config/yaml.h"
#include "record/settings.h"
#include "record/subject.h"
#include "rerun/rerun.h"
#include "support.h"

// Between them they set every key.
static const char *const policies[] = {
    "{}",
    "{image: 'debian:12', save-image: tools, gpu: true}",
    "{isolation: vm}",
    "{no-workspace: true, home: kept, nested: true, trace: 'off', no-output: true}",
    "{workspace: ., changes: live, ro: ['docs', 'src:/code'], rw: [bench], hide: [.env],"
    " env: [A, B=1], memory: 1.5G, cpus: 0.01, pids: 77, disk: 3M, timeout: 1ms, limits: polled,"
    " output-limit: 1, accept-weaker: [hide], learn: learned.yaml}",
    "{mask: [{path: a.csv, whole: [x], keep: [y], redact: true}], watch: [tests], tripwire: [t],"
    " decoy: [.aws/credentials], when: ['watch path=tests/* over=3 within=1.25s then=stop',"
    " {event: exec, name: curl, reason: \"\\\" \\\\ \\x85 \\x7f \\u2028 \\U0001F331 \\n # : "
    "no\"}]}",
    "{allow: [a.test, '*.b.test:8443'], preset: [pip, github-readonly], ask: true, ask-timeout: 9s,"
    " ask-hook: /bin/true, resolve: {a.test: 192.0.2.1}, host-port: [81], publish: ['8081:82'],"
    " proxy: none, ca: [README.md], inspect: [a.test], rule: ['allow GET a.test/x/*'],"
    " budget: ['a.test requests=2 bytes=1K sent=3 received=4'], secret: [KEY@a.test],"
    " secret-header: [X-Key], leak: ['a.test find=all action=flag'], canary: [a-long-canary-text],"
    " mock: [{host: m.test, routes: [{path: /, method: GET, status: 201, headers: {A: b},"
    " text: 'null'}, {file: README.md}]}], seed: 9007199254740993, record-net: true,"
    " fault: ['a.test delay=0.05ms jitter=2m bandwidth=1K reset=0.001 error=1 status=429'],"
    " record-net-limit: 2K}",
    "{allow: [a.test], when: [request], replay: /records/x, replay-key: [README.md], trial: x}",
};

static json_t *recorded(const char *text)
{
    __attribute__((cleanup(policy_free))) Policy policy = {0};
    AUTO_BUFFER Buffer contents = buffer_of_text(text);
    Error error;
    check(yaml_read_fields("policy", &contents, policy_fields, &policy, &error) &&
              policy_settle(&policy, false, &error),
          "%s\n%s", error.text, text);
    return record_policy(&(Record){.secrets = &(Strings){0}}, &policy);
}

static json_t *round_trip(const char *text)
{
    json_t *first = recorded(text);
    AUTO_FREE char *written = policy_file_from(first);
    AUTO_JSON json_t *second = recorded(written);
    AUTO_FREE char *keys = json_differences(first, second);
    check(!*keys, "%s differ in:\n%s", keys, written);
    assert_string_equal(policy_digest(first).hex, policy_digest(second).hex);
    return first;
}

static int use_shipped_files(void **state __attribute__((unused)))
{
    static char *program;
    program = expand_path("cloche");
    act_as_program(program);
    return 0;
}

TEST(every_key_comes_back)
{
    AUTO_JSON json_t *usual = recorded("{}");
    AUTO_STRINGS Strings changed = {0};
    EACH_OF (text, policies) {
        AUTO_JSON json_t *policy = round_trip(*text);
        for (const Field *field = policy_fields; field->name; field++)
            if (!json_equal(json_at(policy, field->name), json_at(usual, field->name)))
                strings_add(&changed, field->name);
    }
    for (const Field *field = policy_fields; field->name; field++)
        check(strings_has(&changed, field->name), "no policy here sets %s", field->name);
}

TEST(shipped_policies_come_back)
{
    AUTO_STRINGS Strings names = {0};
    assert_true(list_folder(AT_FDCWD, "policies", &names) && names.count > 1);
    EACH (name, &names) {
        AUTO_FREE char *path = path_join("policies", *name);
        AUTO_BUFFER Buffer text = buffer_with_maximum(MIB);
        if (ends_with(*name, ".yaml") && read_file(AT_FDCWD, path, &text, &(Error){0}))
            json_decref(round_trip(buffer_text(&text)));
    }
}

TEST(later_keys_change_a_digest_only_where_they_bear_on_protection)
{
    AUTO_JSON json_t *usual = recorded("{}"), *older = recorded("{}");
    for (const char *const *key =
             (const char *const[]){"image", "save-image", "isolation", "gpu", NULL};
         *key; key++)
        assert_int_equal(json_object_del(older, *key), 0);
    assert_string_equal(policy_digest(usual).hex, policy_digest(older).hex);
    static const struct {
        const char *left, *right;
        bool are_alike;
    } pairs[] = {{"{}", "{isolation: process}", true},
                 {"{image: a}", "{image: a, save-image: b}", true},
                 {"{trace: 'off', memory: 1G}", "{isolation: vm, memory: 1G}", false},
                 {"{}", "{image: a}", false},
                 {"{}", "{gpu: true}", false}};
    EACH_OF (pair, pairs) {
        AUTO_JSON json_t *left = recorded(pair->left), *right = recorded(pair->right);
        bool are_alike = strcmp(policy_digest(left).hex, policy_digest(right).hex) == 0;
        check(are_alike == pair->are_alike, "%s and %s", pair->left, pair->right);
    }
}

TEST(an_unknown_key_is_kept_and_so_refused)
{
    AUTO_JSON json_t *policy = json_pack("{sb sn}", "from-the-future", true, "unset");
    assert_owned(policy_file_from(policy), "\"from-the-future\": true\n");
    assert_owned(policy_file_from(NULL), "{}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_comes_back),
        cmocka_unit_test(shipped_policies_come_back),
        cmocka_unit_test(later_keys_change_a_digest_only_where_they_bear_on_protection),
        cmocka_unit_test(an_unknown_key_is_kept_and_so_refused),
    };
    return cmocka_run_group_tests(tests, use_shipped_files, NULL);
}
