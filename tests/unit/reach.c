// Which hosts and addresses a policy lets through. Nothing here opens a socket.
#include "policy/reach.h"

#include "net/proxy.h"
#include "policy/policy.h"
#include "support.h"

static Address address_of(const char *text)
{
    Address address;
    check(address_parse(text, &address), "%s", text);
    return address;
}

static Host host_of(const char *text)
{
    Host host;
    Error error;
    check(host_parse(text, &host, &error), "%s: %s", text, error.text);
    return host;
}

// `allow` is a list with spaces.
static Policy allowing(const char *allow)
{
    Policy policy = {.network.allow = strings_split(allow, " ")};
    Error error;
    check(network_settle(&policy.network, &error), "%s: %s", allow, error.text);
    return policy;
}

TEST(every_spelling_has_its_scope)
{
    static const char *const by_scope[] = {
        [SCOPE_PUBLIC] = "1.1.1.1 172.15.255.255 172.32.0.0 100.128.0.0 192.0.2.1 223.255.255.255 "
                         "2606:4700::1 2001:db8::1 64:ff9b::1.1.1.1 2002:101:101:: ::ffff:8.8.8.8",
        [SCOPE_LOOPBACK] = "127.0.0.1 127.255.0.3 ::1 ::ffff:127.0.0.1 ::ffff:7f00:1 "
                           "64:ff9b::7f00:1 2002:7f00:1::",
        [SCOPE_PRIVATE] = "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 fc00::1 "
                          "fdff::1 fec0::1 ::ffff:10.0.0.1 2002:c0a8:101::1",
        [SCOPE_LINK_LOCAL] = "169.254.0.1 fe80::1 febf::1",
        [SCOPE_METADATA] = "169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 "
                           "192.0.0.192 fd00:ec2::254 fd20:ce::254 ::ffff:a9fe:a9fe "
                           "64:ff9b::a9fe:a9fe",
        [SCOPE_RESERVED] = "0.0.0.0 0.1.2.3 :: ::7f00:1 198.18.0.1 198.19.255.255 224.0.0.1 "
                           "255.255.255.255 ff02::1 2001::1 64:ff9b:1::1 ::ffff:0:a00:1",
    };
    EACH_OF (list, by_scope) {
        AUTO_STRINGS Strings texts = strings_split(*list, " ");
        EACH (text, &texts) {
            Address address = address_of(*text);
            check(address_scope(&address) == (Scope)(list - by_scope), "%s", *text);
        }
    }
}

TEST(a_name_leads_inward_only_to_an_address_that_is_named)
{
    static const struct {
        const char *allow, *address;
        bool may_dial;
    } cases[] = {
        {"*", "192.0.2.1", true},
        {"*", "10.0.0.1", false},
        {"*", "127.0.0.1", false},
        {"*", "169.254.169.254", false},
        {"10.0.0.1", "10.0.0.1", true},
        {"10.0.0.1:22", "10.0.0.1", false},
        {"10.0.0.0/8", "10.9.9.9", true},
        {"10.0.0.0/8", "::ffff:10.9.9.9", true},
        {"0.0.0.0/0", "10.0.0.1", false},
        {"0.0.0.0/0", "127.0.0.2", false},
        {"::/0", "fc00::1", false},
        {"::/0", "::ffff:10.0.0.1", false},
        {"::/0", "::", false},
        {"64:ff9b::/96", "64:ff9b::a9fe:a9fe", false},
        {"64:ff9b::/96", "64:ff9b::a00:1", false},
        {"169.254.0.0/16", "169.254.1.1", true},
        {"169.254.0.0/16", "169.254.169.254", false},
        {"169.254.169.254", "169.254.169.254", true},
        {"localhost", "::1", true},
        {"localhost", "127.0.0.2", false},
    };
    EACH_OF (one, cases) {
        Policy policy = allowing(one->allow);
        Endpoint endpoint = {address_of(one->address), HTTPS_PORT};
        check(network_may_dial(&policy.network, &endpoint) == one->may_dial, "%s, %s", one->allow,
              one->address);
        policy_free(&policy);
    }
}

TEST(the_allow_list_covers_what_it_says)
{
    static const struct {
        const char *allow, *host;
        bool is_allowed;
    } cases[] = {
        {"", "a.test:80", false},
        {"a.test", "A.Test.:443", true},
        {"a.test", "a.test:22", false},
        {"a.test:22", "a.test", true},
        {"a.test", "b.a.test:80", false},
        {"*.a.test", "c.b.a.test:80", true},
        {"*.a.test", "a.test:80", false},
        {"*.a.test", "ba.test:80", false},
        {"*", "any.test:80", true},
        {"*", "192.0.2.1:80", false},
        {"*", "localhost:80", false},
        {"192.0.2.0/25", "192.0.2.127:80", true},
        {"192.0.2.9/25", "192.0.2.128:80", false},
        {"[2001:db8::/32]:22", "[2001:db8::1]:22", true},
        {"::/0", "192.0.2.1:80", false},
        {"0.0.0.0/0", "169.254.169.254:80", false},
    };
    EACH_OF (one, cases) {
        Policy policy = allowing(one->allow);
        Host host = host_of(one->host);
        check(network_allows(&policy.network, &host) == one->is_allowed, "%s, %s", one->allow,
              one->host);
        policy_free(&policy);
    }
}

TEST(what_a_resolver_could_misread_is_no_host)
{
    static const char *const refused[] = {
        "",           ".",      "a..test",      "a.test..", "2130706433", "127.1",     "0x7f000001",
        "0177.0.0.1", "a.0X1f", "a b",          "a.test:",  "a.test:0",   "a.test:+1", "[::1",
        "[a.test]",   "[::1]x", "fe80::1%eth0", "a@b.test", "a.test/",    "a\r.test",  "*.test",
    };
    EACH_OF (text, refused)
        check(!host_parse(*text, &(Host){0}, &(Error){0}), "'%s'", *text);
    AUTO_FREE char *longest = format("%063d.test", 0);
    AUTO_FREE char *too_long = format("%064d.test", 0);
    host_of(longest);
    assert_false(host_parse(too_long, &(Host){0}, &(Error){0}));
}

TEST(no_proxy_reads_as_curl_does)
{
    static const char list[] = "a.test, .b.test,*.c.test,d.test:8443,10.0.0.0/8,,<local>";
    AUTO_STRINGS Strings direct =
        strings_split("a.test:1 x.a.test:1 b.test:1 x.c.test:1 d.test:8443 10.1.1.1:1", " ");
    AUTO_STRINGS Strings proxied = strings_split("xa.test:1 d.test:443 11.0.0.1:1", " ");
    EACH (text, &direct) {
        Host host = host_of(*text);
        check(proxy_is_bypassed(list, &host), "%s", *text);
    }
    EACH (text, &proxied) {
        Host host = host_of(*text);
        check(!proxy_is_bypassed(list, &host) && proxy_is_bypassed("*", &host), "%s", *text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_has_its_scope),
        cmocka_unit_test(a_name_leads_inward_only_to_an_address_that_is_named),
        cmocka_unit_test(the_allow_list_covers_what_it_says),
        cmocka_unit_test(what_a_resolver_could_misread_is_no_host),
        cmocka_unit_test(no_proxy_reads_as_curl_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
