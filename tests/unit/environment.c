#include "policy/environment.h"

#include "support.h"

static Strings secrets_of(const char *name, const char *value)
{
    AUTO_STRINGS Strings environment = {0};
    Strings secrets = {0};
    variables_set(&environment, name, value);
    environment_secrets(&environment, &secrets);
    return secrets;
}

// `expected` is the one secret, or NULL for none.
static void assert_secret(const char *name, const char *value, const char *expected)
{
    AUTO_STRINGS Strings secrets = secrets_of(name, value);
    check(expected ? secrets.count == 1 && strings_has(&secrets, expected) : !secrets.count,
          "%s=%s gave %zu secrets", name, value, secrets.count);
}

TEST(names_that_mean_a_credential)
{
    static const char *const names[] = {"GITHUB_TOKEN",   "AWS_SECRET_ACCESS_KEY",
                                        "PGPASSWORD",     "OPENAI_API_KEY",
                                        "apikey",         "DB_PASS",
                                        "MYSQL_PWD",      "GH_PAT",
                                        "SENTRY_DSN",     "npm_config__auth",
                                        "db.pw",          "SLACK_WEBHOOK_URL",
                                        "SESSION_COOKIE", "GPG_PASSPHRASE"};
    EACH_OF (name, names)
        assert_secret(*name, "some value", "some value");
}

TEST(names_that_only_resemble_one)
{
    static const char *const names[] = {
        "PATH",     "PWD",     "OLDPWD",  "HOME",      "GIT_AUTHOR_NAME",
        "KEYBOARD", "COMPASS", "PATTERN", "PYTHONPATH"};
    EACH_OF (name, names)
        assert_secret(*name, "some value", NULL);
}

TEST(urls_and_plain_settings)
{
    assert_secret("INDEX", "https://a.example/simple https://me:hunter2@b.example/x", "hunter2");
    assert_secret("URL", "https://h.example/x?page=1234&token=abcdefgh", "abcdefgh");
    assert_secret("DB", "postgres://me:ab/cdefgh@db.example/x", "ab/cdefgh");
    assert_secret("REGISTRY", "https://h.example:8443/@scope/name", NULL);
    assert_secret("DB", "Server=x;Password=hunter2;", "hunter2");
    assert_secret("MAX_TOKENS", "4096", NULL);
    assert_secret("SSH_AUTH_SOCK", "/run/agent", NULL);
}

TEST(switches_and_tiny_values_are_not_secrets)
{
    static const char *const values[] = {"", "1", "abc", "true", "False"};
    EACH_OF (value, values)
        assert_secret("USE_TOKEN", *value, NULL);
    assert_secret("TOKEN", "a=bc", "a=bc");
}

TEST(values_that_look_like_one_under_any_name)
{
    static const char *const prefixes[] = {"sk-",   "ghp_", "github_pat_", "glpat-", "hf_",
                                           "xoxb-", "AKIA", "eyJ",         "Bearer "};
    EACH_OF (prefix, prefixes) {
        AUTO_FREE char *value = format("%s%020d", *prefix, 0);
        assert_secret("SETTING", value, value);
    }
    assert_secret("SETTING", "sk-SK", NULL);
    assert_secret("SETTING", "a-task-with-a-long-name", NULL);
}

TEST(only_the_password_of_a_url)
{
    assert_secret("URL", "postgres://me:hunter2@db.example:5432/x", "hunter2");
    assert_secret("URL", "redis://:p@ss:word@db.example", "p@ss:word");
    assert_secret("URL", "https://0123456789abcdef@git.example/x", "0123456789abcdef");
    assert_secret("URL", "ssh://deploy@git.example:2222/x", NULL);
    assert_secret("URL", "https://web.example:8443/users/a@b", NULL);
    assert_secret("URL", "://", NULL);
}

TEST(each_long_line_of_a_key)
{
    const char *value = "the first long line\r\nthe second long line\nend\n";
    AUTO_STRINGS Strings secrets = secrets_of("DEPLOY_KEY", value);
    assert_true(strings_has(&secrets, value));
    assert_true(strings_has(&secrets, "the first long line"));
    assert_true(strings_has(&secrets, "the second long line"));
    assert_int_equal(secrets.count, 3);
}

TEST(gets_and_sets_by_whole_name)
{
    AUTO_STRINGS Strings environment = {0};
    variables_set(&environment, "AB", "1");
    assert_null(variables_get(&environment, "A"));
    variables_set(&environment, "A", "2");
    variables_set(&environment, "AB", "");
    assert_owned(strings_join(&environment, " "), "AB= A=2");
    assert_text(variables_get(&environment, "AB"), "");
}

TEST(passes_only_harmless_and_named_variables)
{
    static const char *const callers[] = {"TERM",  "LANG",      "HOME",
                                          "NAMED", "API_TOKEN", "LC_SMUGGLED"};
    EACH_OF (name, callers)
        assert_int_equal(setenv(*name, "outer", 1), 0);
    unsetenv("LACKING");
    AUTO_STRINGS Strings named = strings_split("NAMED LACKING LANG=C SET=a=b", " ");
    AUTO_STRINGS Strings built = environment_build(&(Policy){.env = named}, "/home/me", "me");
    assert_text(variables_get(&built, "TERM"), "outer");
    assert_text(variables_get(&built, "NAMED"), "outer");
    assert_text(variables_get(&built, "LANG"), "C");
    assert_text(variables_get(&built, "SET"), "a=b");
    assert_text(variables_get(&built, "HOME"), "/home/me");
    assert_text(variables_get(&built, "USER"), "me");
    assert_null(variables_get(&built, "LACKING"));
    assert_null(variables_get(&built, "API_TOKEN"));
    assert_null(variables_get(&built, "LC_SMUGGLED"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_mean_a_credential),
        cmocka_unit_test(names_that_only_resemble_one),
        cmocka_unit_test(urls_and_plain_settings),
        cmocka_unit_test(switches_and_tiny_values_are_not_secrets),
        cmocka_unit_test(values_that_look_like_one_under_any_name),
        cmocka_unit_test(only_the_password_of_a_url),
        cmocka_unit_test(each_long_line_of_a_key),
        cmocka_unit_test(gets_and_sets_by_whole_name),
        cmocka_unit_test(passes_only_harmless_and_named_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
