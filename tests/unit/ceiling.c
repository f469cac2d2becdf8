// What a trial's ceiling admits, key by key. Nothing here opens a socket.
#include "trial/ceiling.h"

#include "config/yaml.h"
#include "support.h"
#include "trial/dates.h"

// The work `within` is admitted, and the work `beyond` is refused for the key.
static const struct {
    const char *key, *ceiling, *within, *beyond;
} twins[] = {
    {"workspace", "workspace: /usr/lib", "workspace: /usr/lib", "workspace: /usr"},
    {"changes", "workspace: /usr, changes: keep", "workspace: /usr, changes: keep",
     "workspace: /usr, changes: ask"},
    {"changes", "workspace: /usr, changes: apply", "workspace: /usr, changes: ask",
     "workspace: /usr, changes: live"},
    {"changes", "workspace: /etc, changes: live, ro: /usr", "workspace: /usr, changes: discard",
     "workspace: /usr, changes: keep"},
    {"ro", "rw: /usr", "ro: '/usr/lib:/x'", "ro: '/etc:/usr'"},
    {"rw", "ro: /etc, rw: /usr", "rw: /usr/lib", "rw: /etc"},
    {"rw", "workspace: /usr", "ro: /usr", "rw: /usr"},
    {"home", "home: a", "home: a", "home: b"},
    {"image", "image: a", "image: A", "image: ab"},
    {"image", "image: a", "", "image: b"},
    {"save-image", "image: a, save-image: b", "image: a, save-image: b", "image: a, save-image: c"},
    {"gpu", "nested: true", "nested: true", "gpu: true"},
    {"isolation", "isolation: vm", "isolation: vm", ""},
    {"isolation", "isolation: vm", "isolation: vm", "isolation: process"},
    {"trace", "isolation: process, trace: programs", "trace: programs", "isolation: vm"},
    {"memory", "isolation: process, trace: off, memory: 1G",
     "isolation: vm, trace: off, memory: 1G", "isolation: vm, memory: 2G"},
    {"env", "env: A", "env: A=1", "env: B"},
    {"no-output", "", "", "no-output: true"},
    {"accept-weaker", "accept-weaker: hide", "accept-weaker: HIDE", "accept-weaker: landlock"},
    {"nested", "ask: true", "ask: true", "nested: true"},
    {"ask", "nested: true", "nested: true", "ask: true"},
    {"ask-hook", "ask-hook: /bin/sh", "ask-hook: /bin/sh", "ask-hook: /bin/ls"},
    {"allow", "allow: a.test", "allow: 'A.test:443'", "allow: 'a.test:22'"},
    {"allow", "allow: 'a.test:443'", "allow: 'a.test:443'", "allow: a.test"},
    {"allow", "allow: '*.a.test'", "allow: [b.a.test, '*.c.a.test']", "allow: a.test"},
    {"allow", "allow: a.test", "allow: a.test", "allow: '*.a.test'"},
    {"allow", "allow: '*.a.test'", "allow: '*.a.test'", "allow: '*'"},
    {"allow", "allow: '*'", "allow: ['*', a.test]", "allow: 192.0.2.1"},
    {"allow", "allow: '*'", "allow: '*.a.test'", "allow: localhost"},
    {"allow", "allow: 10.1.0.0/16", "allow: [10.1.2.0/24, 10.1.2.3]", "allow: 10.0.0.0/8"},
    {"allow", "allow: 0.0.0.0/0", "allow: 0.0.0.0/0", "allow: 10.0.0.0/8"},
    {"allow", "mock: {host: a.test, routes: [{text: a}]}",
     "mock: {host: b.test, routes: [{text: a}]}", "allow: a.test"},
    {"host-port", "allow: 'localhost:81'", "host-port: 81", "host-port: 82"},
    {"publish", "publish: 81", "publish: 81", "publish: '82:81'"},
    {"resolve", "resolve: a.test=10.0.0.1", "resolve: a.test=10.0.0.1", "resolve: a.test=10.0.0.2"},
    {"proxy", "allow: a.test", "allow: a.test, proxy: none", "allow: a.test, proxy: 'p.test:1'"},
    {"proxy", "allow: a.test, proxy: 'p.test:1'", "allow: a.test, proxy: 'p.test:1'",
     "allow: a.test, proxy: none"},
    {"ca", "ca: /bin/sh", "ca: /bin/sh", "ca: /bin/ls"},
    {"secret", "secret: 'K@*.a.test'", "secret: K@b.a.test", "secret: K@b.test"},
    {"secret", "secret: K@a.test", "secret: K@a.test", "secret: KK@a.test"},
    {"secret-header", "secret-header: X-A", "secret-header: X-A", "secret-header: X-B"},
    {"mock", "ro: /usr", "mock: {host: a.test, routes: [{file: /usr/bin/env}]}",
     "mock: {host: a.test, routes: [{file: /etc/passwd}]}"},
    {"replay", "replay: abc", "replay: /state/runs/abc", "replay: /state/runs/abd"},
    {"replay-key", "replay: '*'", "replay: abc", "replay-key: /bin/sh"},
    {"memory", "memory: 1G", "memory: 1G", "memory: 1025M"},
    {"cpus", "cpus: 1.5", "cpus: 1.5", "cpus: 1.501"},
    {"pids", "pids: 9", "pids: 8", "pids: 10"},
    {"disk", "disk: 2M", "disk: 1M", "disk: 3M"},
    {"timeout", "timeout: 1s", "timeout: 1s", ""},
    {"limits", "limits: auto", "limits: cgroup", "limits: polled"},
    {"trace", "trace: programs", "trace: files", "trace: off"},
    {"output-limit", "output-limit: 1M", "output-limit: 2M", "output-limit: 1"},
    {"hide", "ro: /etc, hide: /etc/a/b", "ro: /etc, hide: /etc/a", "ro: /etc, hide: /etc/a/b/c"},
    {"hide", "ro: /etc, hide: /etc/passwd", "", "ro: '/etc/passwd:/x'"},
    {"hide", "hide: /usr/bin/env", "hide: /usr/bin/env", ""},
    {"watch", "ro: /etc, watch: /etc/a", "ro: /etc, watch: /etc", "ro: /etc"},
    {"tripwire", "tripwire: /a", "tripwire: /a", ""},
    {"mask", "ro: /etc, mask: /etc/a", "ro: /etc, mask: /etc/a whole=b",
     "ro: /etc, mask: /etc/a keep=b"},
    {"mask", "ro: /etc, mask: /etc/a redact=true", "", "ro: /etc, mask: /etc/a"},
    {"decoy", "decoy: /a then=stop", "decoy: [/b, /a then=stop]", "decoy: /a"},
    {"when", "when: exec name=a then=stop", "when: exec name=a then=stop", "when: exec name=a"},
    {"inspect", "allow: '*', inspect: '*.a.test'", "allow: [b.test, c.a.test], inspect: c.a.test",
     "allow: '*', inspect: c.a.test"},
    {"inspect", "ask: true, inspect: a.test", "", "ask: true"},
    {"rule", "allow: a.test, rule: deny PUT a.test/x", "allow: a.test, rule: 'deny * *'",
     "allow: a.test, rule: deny GET a.test/x"},
    {"rule", "allow: a.test, rule: 'GET a.test/d/*'", "allow: a.test, rule: GET a.test/d/e",
     "allow: a.test"},
    {"rule", "allow: a.test, rule: GET a.test", "", "allow: a.test, rule: [GET a.test, 'PUT *']"},
    {"budget", "allow: a.test, budget: '* sent=1M'", "allow: a.test, budget: '* sent=1K'",
     "allow: a.test, budget: '* requests=1'"},
    {"canary", "allow: a.test, canary: abcdefghijkl", "allow: a.test, canary: abcdefghijkl",
     "allow: a.test"},
    {"leak", "allow: a.test, leak: '* find=email'", "allow: a.test, leak: a.test",
     "allow: a.test, leak: '* action=flag'"},
    {"leak", "allow: a.test, leak: '*'", "", "allow: a.test, leak: '* find=email'"},
    {"record-net", "allow: a.test, record-net: true", "allow: a.test, record-net: true",
     "allow: a.test"},
    {"record-net-limit", "record-net-limit: 1M", "record-net-limit: 2M", "record-net-limit: 1K"},
};

static json_t *form_of(const char *settings)
{
    __attribute__((cleanup(policy_free))) Policy policy = {0};
    AUTO_FREE char *text = format("{%s}", settings);
    Error error = {0};
    check(yaml_read_fields(text, &(Buffer){text, strlen(text)}, policy_fields, &policy, &error),
          "%s", error.text);
    return ceiling_form(&policy);
}

static const char *excess(const char *ceiling_settings, const char *work)
{
    AUTO_JSON json_t *ceiling = form_of(ceiling_settings);
    AUTO_JSON json_t *policy = form_of(work);
    ceiling_fix_paths(ceiling);
    const char *key = ceiling_exceeded(ceiling, &(Need){NULL, policy}, &(Error){0});
    return key ? key : "";
}

TEST(each_refusal_has_an_admitted_twin)
{
    for (size_t i = 0; i < COUNT(twins); i++) {
        const char *within = excess(twins[i].ceiling, twins[i].within);
        const char *beyond = excess(twins[i].ceiling, twins[i].beyond);
        check(!*within && strcmp(beyond, twins[i].key) == 0, "under {%s}: '%s' and '%s' exceed it",
              twins[i].ceiling, within, beyond);
    }
}

TEST(each_policy_key_has_a_rule_and_a_twin)
{
    for (const Field *field = policy_fields; field->name; field++) {
        bool is_tried = ceiling_bound(field->name) == BOUND_FREE;
        for (size_t i = 0; i < COUNT(twins); i++)
            is_tried |= strcmp(twins[i].key, field->name) == 0;
        check(ceiling_bound(field->name) && is_tried,
              "give '%s' a rule in src/trial/ceiling.c, and a twin here", field->name);
    }
}

TEST(a_key_of_a_later_release_admits_nothing)
{
    AUTO_JSON json_t *later = json_pack("{sb}", "teleport", true);
    AUTO_JSON json_t *none = json_object();
    assert_non_null(ceiling_exceeded(later, &(Need){NULL, none}, &(Error){0}));
    assert_non_null(ceiling_exceeded(none, &(Need){NULL, later}, &(Error){0}));
}

TEST(dates_are_read_as_utc)
{
    static const char *const ends[][2] = {
        {"2028-02-29", "2028-02-29T23:59:59Z"},
        {"2027-03-31 17:00", "2027-03-31T17:00:00Z"},
        {"2027-03-31T01:00:05.5+02:00", "2027-03-30T23:00:05Z"},
        {"2027-02-29"},
        {"27-03-31"},
        {"9999-12-31"},
        {"2027-03-31 17:00 CET"},
        {"2027-03-311"},
    };
    for (size_t i = 0; i < COUNT(ends); i++) {
        AUTO_FREE char *value = copy_text(ends[i][0]);
        assert_int_equal(check_end(&value, &(Error){0}), ends[i][1] != NULL);
        assert_string_equal(value, ends[i][ends[i][1] != NULL]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_refusal_has_an_admitted_twin),
        cmocka_unit_test(each_policy_key_has_a_rule_and_a_twin),
        cmocka_unit_test(a_key_of_a_later_release_admits_nothing),
        cmocka_unit_test(dates_are_read_as_utc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
