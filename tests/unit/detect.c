// Every number here is made up or published as an example. Tokens are put together at run time.
#include "detect/detect.h"

#include "base/clock.h"
#include "detect_support.h"

#define ALNUM "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define PLACEHOLDER "cloche-secret-API_KEY-placeholder"

typedef struct {
    const char *text; // with the finding between « and »
    const char *detail;
} Marked;

static char *plain_notes(Detector *detector, unsigned kinds, const char *text)
{
    Buffer notes = buffer_with_maximum(MIB);
    detect_plain(detector, kinds, text, strlen(text), note_finding, &notes);
    return buffer_take(&notes);
}

static void check_details(Detector *detector, const char *text, const char *encodings,
                          const char *expected)
{
    AUTO_BUFFER Buffer input = buffer_of_text(text);
    encode(&input, encodings);
    AUTO_FREE char *notes = notes_of(detector, &input, note_detail);
    check(same_text(notes, expected), "'%s' under '%s' gave '%s', not '%s'", text, encodings, notes,
          expected);
}

// Checks the span in plain text, and that each encoding leaves the one finding.
static void check_marked(Detector *detector, const char *marked, const char *detail)
{
    const char *opening = strstr(marked, "«");
    const char *value = opening + strlen("«");
    const char *closing = strstr(value, "»");
    int start = (int)(opening - marked);
    int length = (int)(closing - value);
    AUTO_FREE char *text =
        format("%.*s%.*s%s", start, marked, length, value, closing + strlen("»"));
    AUTO_FREE char *expected = format("%s//%d-%d;", detail, start, start + length);
    AUTO_FREE char *notes = plain_notes(detector, ALL_FINDINGS, text);
    check(same_text(notes, expected), "'%s' gave '%s', not '%s'", text, notes, expected);
    AUTO_FREE char *once = format("%s;", detail);
    for (const char *encoding = ENCODINGS; *encoding; encoding++)
        check_details(detector, text, (char[]){*encoding, '\0'}, once);
}

TEST(numbers_are_found)
{
    static const Marked cases[] = {
        {"«" CARD "»", "visa"},
        {"pay «4111 1111 1111 1111», 12/29", "visa"},
        {"«4111-1111-1111-1111» 123", "visa"},
        {"card «4111 1111 1111 1111» 1229", "visa"},
        {"7,«" CARD "»,9", "visa"},
        {"id.«" CARD "».example.org", "visa"},
        {"cardNumber: «4222222222222»", "visa"},
        {"«5555555555554444»", "mastercard"},
        {"«2223003122003222»", "mastercard"},
        {"«378282246310005»", "american express"},
        {"«3782 822463 10005»", "american express"},
        {"«6011111111111117»", "discover"},
        {"«30569309025904»", "diners club"},
        {"«3530111333300000»", "jcb"},
        {"«6200000000000005»", "unionpay"},
        {"«6205 5000 0000 0000 004»", "unionpay"},
        {"«" IBAN "» EUR", "iban"},
        {"iban=«DE89370400440532013000»&", "iban"},
        {"«de89 3704 0044 0532 0130 00»", "iban"},
        {"«FR1420041010050500013M02606»", "iban"},
        {"«NO9386011117947»", "iban"},
        {"«MT84MALT011000012345MTLCAST001S»", "iban"},
        {"«078-05-1120».", "us ssn"},
        {"{\"userSsn\": \"«078051120»\"}", "us ssn"},
        {"Social Security no. «078 05 1120»", "us ssn"},
        {"«AB 12 34 56 C»", "uk nino"},
        {"NINO «AB123456C»", "uk nino"},
        {"DNI: «12345678Z»", "spanish dni"},
        {"dni «12.345.678-Z»", "spanish dni"},
        {"«X1234567L»", "spanish nie"},
        {"«RSSMRA85T10A562S»", "italian codice fiscale"},
        {"«2 95 10 99 126 111 93»", "french nir"},
        {"sécurité sociale «253072B07300470»", "french nir"},
        {"bsn=«111222333»", "dutch bsn"},
        {"«390.533.447-05»", "brazilian cpf"},
        {"CPF «39053344705»", "brazilian cpf"},
        {"SIN «130 692 544»", "canadian sin"},
        {"Aadhaar «2341 2341 2346»", "indian aadhaar"},
        {"«11010519491231002X»", "chinese resident id"},
        {"PESEL «44051401359»", "polish pesel"},
        {"tax_id: «36 574 261 809»", "german tax id"},
    };
    EACH_OF (one, cases)
        check_marked(*state, one->text, one->detail);
}

TEST(addresses_with_accents_are_found_whole)
{
    Detector *detector = detector_create(NULL, NULL, &(Error){0});
    assert_owned(plain_notes(detector, ALL_FINDINGS, "josé.núñez@example.com ann@münchen.example"),
                 "e-mail address//0-25;e-mail address//26-46;");
    detector_free(detector);
}

TEST(addresses_are_found)
{
    static const char *const cases[] = {
        "«bob@example.com»",
        "Write to «first.last+tag@mail.example.co.uk».",
        "<«BOB@EXAMPLE.ORG»>",
        "mailto:«a@b.example»?subject=x",
        "«12345@163.example»",
        "«bob@example.com»:hunter2",
        "/users/«bob@example.com»/keys",
        "«bob@example.com».pdf",
        "one\\n«bob@example.com»",
        "https://example.org?to=«bob@example.com»",
    };
    EACH_OF (one, cases)
        check_marked(*state, *one, "e-mail address");
}

TEST(tokens_are_found)
{
    static const struct {
        const char *prefix, *alphabet;
        size_t length;
        const char *detail;
    } cases[] = {
        {"AKIA", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16, "aws key id"},
        {"ghp_", ALNUM, 36, "github token"},
        {"github_pat_", ALNUM "_", 82, "github token"},
        {"glpat-", ALNUM "-_", 20, "gitlab token"},
        {"xoxb-", ALNUM "-", 50, "slack token"},
        {"sk-", ALNUM, 48, "openai key"},
        {"sk-proj-", ALNUM "-_", 156, "openai key"},
        {"sk-ant-", ALNUM "-_", 101, "anthropic key"},
        {"AIza", ALNUM "-_", 35, "google key"},
        {"sk_live_", ALNUM, 24, "stripe key"},
        {"npm_", ALNUM, 36, "npm token"},
        {"pypi-AgE", ALNUM "-_", 150, "pypi token"},
        {"hf_", ALNUM, 34, "hugging face token"},
    };
    uint64_t seed = 1;
    EACH_OF (one, cases) {
        AUTO_BUFFER Buffer token = buffer_of_text(one->prefix);
        add_random(&token, &seed, one->length, one->alphabet);
        AUTO_FREE char *marked = format("Bearer «%s»\n", token.data);
        check_marked(*state, marked, one->detail);
        AUTO_FREE char *within_word = format("x%s", token.data);
        check_details(*state, within_word, "", "");
        AUTO_FREE char *too_short = format("%.18s", token.data);
        check_details(*state, too_short, "", "");
        memset(token.data + strlen(one->prefix), 'X', one->length);
        check_details(*state, token.data, "", "");
    }
}

TEST(a_jwt_is_found)
{
    AUTO_BUFFER Buffer header = buffer_of_text("{\"alg\":\"HS256\"}");
    AUTO_BUFFER Buffer claims = buffer_of_text("{\"sub\":\"nobody\"}");
    encode(&header, "s");
    encode(&claims, "s");
    AUTO_FREE char *marked = format("t=«%s.%s.%s»;", header.data, claims.data, "made-up_0");
    check_marked(*state, marked, "jwt");
    check_details(*state, header.data, "", "");
}

static char *pem(const char *label, const char *headers, size_t length)
{
    uint64_t seed = 1;
    AUTO_BUFFER Buffer key = buffer_of_text("");
    add_random(&key, &seed, length, NULL);
    encode(&key, "w");
    return format("-----BEGIN %s-----\n%s%s\n-----END %s-----", label, headers, buffer_text(&key),
                  label);
}

TEST(private_keys_are_found)
{
    static const struct {
        const char *label, *headers;
    } cases[] = {
        {"PRIVATE KEY", ""},
        {"OPENSSH PRIVATE KEY", ""},
        {"RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: DES-EDE3-CBC,0123456789ABCDEF\n\n"},
        {"PGP PRIVATE KEY BLOCK", "\n"},
    };
    EACH_OF (one, cases) {
        AUTO_FREE char *key = pem(one->label, one->headers, 6000);
        AUTO_FREE char *marked = format("key: «%s»\n", key);
        check_marked(*state, marked, "private key");
        AUTO_FREE char *empty = pem(one->label, "", 0);
        check_details(*state, empty, "", "");
    }
    AUTO_FREE char *public = pem("PUBLIC KEY", "", 300);
    check_details(*state, public, "", "");
}

TEST(only_a_real_password_in_a_url_is_found)
{
    static const char *const real[] = {"hunter2", "p%40ss:w0rd!", PLACEHOLDER "hunter2"};
    static const char *const stand_ins[] = {PLACEHOLDER, "${TOKEN}", "$PASS",    "<secret>",
                                            "****",      "%s",       "password", ""};
    EACH_OF (password, real) {
        AUTO_FREE char *marked = format("postgres://%s:«%s»@db.example.com/x", "app", *password);
        check_marked(*state, marked, "url password");
    }
    EACH_OF (password, stand_ins) {
        AUTO_FREE char *url = format("https://%s:%s@example.com/", "app", *password);
        check_details(*state, url, "", "");
        for (const char *encoding = ENCODINGS; *encoding; encoding++)
            check_details(*state, url, (char[]){*encoding, '\0'}, "");
    }
}

TEST(a_placeholder_is_never_a_finding)
{
    static const char *const cases[] = {PLACEHOLDER, "app:" PLACEHOLDER "@example.com"};
    Detector *detector = make_detector("a_canary", "secret|API_KEY|placeholder|a_longer_secret");
    EACH_OF (one, cases) {
        check_details(detector, *one, "", "");
        check_details(detector, *one, "b", "");
    }
    check_details(detector, PLACEHOLDER "-secret", "", "exact value;");
    check_details(detector, "cloche-secret-a_canary-placeholder", "", "exact value;");
    check_details(detector, "cloche-secret-a_longer_secret-placeholder", "", "exact value;");
    detector_free(detector);
}

TEST(ordinary_text_has_no_findings)
{
    static const char *const cases[] = {
        "",
        "1700000000004 1700000000000004 1700000000000000004 20240131235959 2024-01-31T23:59:59Z",
        "0.4111111111111111",
        "4111111111111111.25",
        "x = .4111111111111111",
        "a4111111111111111",
        "41111111111111110",
        "4111111111111112",
        "1111111111111117",
        "4222222222222",
        "6205500000000000004",
        "4111 1111-1111 1111",
        "1000 4111 1111 1111 1111 2000",
        "41111111-1111-1111-1111-111111111111",
        "be240518-5357-4459-7905-329149000000",
        "da39a3ee5e6b4b0d3255bfef95601890afd80709",
        "GB82WEST12345698765433",
        "GB82WEST123456987654321",
        "GB82West12345698765432",
        "ZZ82WEST12345698765432",
        "078051120",
        "000-12-3456",
        "666-12-3456",
        "900-12-3456",
        "123-00-4567",
        "123-45-0000",
        "1-078-05-1120",
        "078-05-1120-3",
        "lessness 078051120",
        "555-123-4567",
        "12345678Z",
        "DNI 12345678A",
        "X1234567A",
        "AB123456C",
        "GB 12 34 56 C",
        "RSSMRA85T10A562T",
        "111222333",
        "bsn 111222334",
        "390.533.447-06",
        "111.111.111-11",
        "using 130 692 544",
        "SIN 130 692 545",
        "Aadhaar 2341 2341 2347",
        "110105194912310021",
        "PESEL 44051401358",
        "tax id 36574261890",
        "2 95 10 99 126 111 94",
        "pkg@1.2.3",
        "pkg@1.2.3-next.io",
        "@scope/pkg@latest",
        "actions/checkout@v4.1.md",
        "icon@2x.png",
        "icon@2x.ai",
        "git@github.com:owner/repo.git",
        "deploy@example.com:/srv",
        "me@example.com:repo.git",
        "ssh://deploy@example.com/repo",
        "getty@tty1.service",
        "aes256-gcm@openssh.com",
        "x\\n@app.dev\\n",
        "+@mark.int",
        "a@weights.to(device)",
        "root@localhost",
        "sk-your-own-key-goes-right-here-and-nowhere-else",
        "sk-ant-your-own-key-goes-right-here-and-so-on",
        "http://example.com:8080/a@b",
        "%",
        "%4",
        "\\",
        "\\u00",
        "\\ud83d\\u",
        "-----BEGIN",
        "://:@",
    };
    EACH_OF (one, cases) {
        check_details(*state, *one, "", "");
        for (const char *encoding = ENCODINGS; *encoding; encoding++)
            check_details(*state, *one, (char[]){*encoding, '\0'}, "");
    }
}

TEST(random_bytes_have_no_findings)
{
    static const char *const encodings[] = {"", "w", "s", "h", "u"};
    uint64_t seed = 1;
    EACH_OF (encoding, encodings) {
        AUTO_BUFFER Buffer input = buffer_of_text("");
        add_random(&input, &seed, 256 * KIB, NULL);
        encode(&input, *encoding);
        assert_owned(notes_of(*state, &input, note_finding), "");
    }
}

TEST(any_two_encodings_are_seen_through)
{
    for (const char *inner = ENCODINGS; *inner; inner++) {
        for (const char *outer = ENCODINGS; *outer; outer++) {
            const char both[] = {*inner, *outer, '\0'};
            check_details(*state, "x" CANARY "y", both, "exact value;");
            check_details(*state, "xy" SECRET, both, "exact value;");
            check_details(*state, "to " IBAN ".", both, "iban;");
        }
    }
}

TEST(three_encodings_are_the_limit)
{
    static const char *const three[] = {"bbb", "hhh", "uuu", "jjj", "jwu", "fsh", "hwj"};
    EACH_OF (encodings, three)
        check_details(*state, SECRET, *encodings, "exact value;");
    check_details(*state, SECRET, "bbbb", "");
}

TEST(a_value_is_found_anywhere_in_a_blob)
{
    static const char *const encodings[] = {"b", "s", "w", "h", "wj", "bu"};
    uint64_t seed = 1;
    for (size_t lead = 0; lead < 3300; lead += lead < 100 ? 1 : 13) {
        EACH_OF (encoding, encodings) {
            AUTO_BUFFER Buffer input = buffer_of_text("");
            add_random(&input, &seed, lead, NULL);
            buffer_add_text(&input, SECRET);
            add_random(&input, &seed, lead % 5, NULL);
            encode(&input, *encoding);
            AUTO_FREE char *notes = notes_of(*state, &input, note_detail);
            check(same_text(notes, "exact value;"), "'%s' after %zu: '%s'", *encoding, lead, notes);
        }
    }
}

TEST(an_encoded_finding_has_its_span_and_outermost_encoding)
{
    static const struct {
        const char *text, *expected;
    } cases[] = {
        {"/x/NDExMTExMTExMTExMTExMQ/y", "visa/base64/3-25;"},
        {"word\nNDExMTExMTExMTExMTExMQ\nword", "visa/base64/5-27;"},
        {"NDExMTEx\n  MTExMTEx\n  MTExMQ==", "visa/base64/0-28;"},
        {"30:37:38:2d:30:35:2D:31:31:32:30", "us ssn/hex/0-32;"},
        {"a=bob%40example.com", "e-mail address/url/2-19;"},
        {"a=4111+1111+1111+1111", "visa/url/2-21;"},
        {"\"a\\n" CARD "\"", "visa/json/4-20;"},
        {"p\\\"ss\\/w+rd \\\\ \\u00e9\\ud83d\\uDE00?>~~", "exact value/json/0-37;"},
        {"%4EDExMTExMTExMTExMTExMQ%3D%3D", "visa/url/0-24;"},
        {"%20 \\n " CANARY, "exact value//7-30;"},
    };
    EACH_OF (one, cases) {
        AUTO_BUFFER Buffer input = buffer_of_text(one->text);
        assert_owned(notes_of(*state, &input, note_finding), one->expected);
        AUTO_FREE char *plain = plain_notes(*state, ALL_FINDINGS, one->text);
        assert_text(plain, strstr(one->expected, "//") ? one->expected : "");
    }
}

TEST(values_that_share_a_start_are_told_apart)
{
    static const struct {
        const char *text, *expected;
    } cases[] = {
        {"abcde", ""},
        {"abcdefz", "exact value//0-6;"},
        {"abcdefgh", "exact value//0-8;"},
        {"abcdefgi", "exact value//0-6;"},
        {"abcdefxy", "exact value//0-8;exact value//0-6;"},
    };
    Detector *detector = make_detector("abcdefgh|abcdef|abcdefaa|abcdef", "abcdefxy");
    EACH_OF (one, cases)
        assert_owned(plain_notes(detector, ALL_FINDINGS, one->text), one->expected);
    detector_free(detector);
}

TEST(a_long_value_is_known_by_its_start_and_a_short_one_refused)
{
    uint64_t seed = 1;
    AUTO_BUFFER Buffer value = buffer_of_text("");
    add_random(&value, &seed, 1000, ALNUM);
    Detector *detector = make_detector("", value.data);
    value.data[LONGEST_EXACT_VALUE] = '\0';
    check_details(detector, value.data, "hhh", "exact value;");
    detector_free(detector);

    AUTO_STRINGS Strings secrets = strings_split("abcde", " ");
    Error error;
    assert_null(detector_create(NULL, &secrets, &error));
    assert_contains(error.text, "a secret needs at least 6 bytes");
}

static bool count_and_stop(const Finding *finding, void *count)
{
    (void)finding;
    ++*(int *)count;
    return false;
}

TEST(kinds_choose_and_the_visitor_stops)
{
    const char *text = "bob@example.com 4111 1111 1111 1111 5555 5555 5555 4444 " CANARY;
    assert_owned(plain_notes(*state, ALL_FINDINGS, text),
                 "e-mail address//0-15;visa//16-35;mastercard//36-55;exact value//56-79;");
    assert_owned(plain_notes(*state, 1 << FINDING_EMAIL | 1 << FINDING_SECRET, text),
                 "e-mail address//0-15;");
    assert_owned(plain_notes(*state, 0, text), "");
    int count = 0;
    detect_encoded(*state, ALL_FINDINGS, text, strlen(text), count_and_stop, &count);
    assert_int_equal(count, 1);
}

static int64_t time_to_search(Detector *detector, const char *unit, size_t length)
{
    AUTO_BUFFER Buffer input = buffer_of_text("");
    while (input.length < length)
        buffer_add_text(&input, unit);
    struct timespec before;
    struct timespec after;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    free(notes_of(detector, &input, note_detail));
    free(plain_notes(detector, ALL_FINDINGS, input.data));
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
    return nanoseconds(after) - nanoseconds(before);
}

// Sixteen times the input would take 256 times as long if the cost were quadratic.
TEST(repetition_costs_linear_time)
{
    static const char *const units[] = {"3",  "A",   "a@",  "a.",     "4111 ",       "%25",
                                        "\\", "eyJ", "sk-", "a://b:", "-----BEGIN ", "canary-"};
    EACH_OF (unit, units) {
        int64_t small = time_to_search(*state, *unit, 16 * KIB);
        int64_t large = time_to_search(*state, *unit, 256 * KIB);
        check(large < 80 * small + 20 * MILLISECOND, "'%s' is slow", *unit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_found),
        cmocka_unit_test(addresses_are_found),
        cmocka_unit_test(addresses_with_accents_are_found_whole),
        cmocka_unit_test(tokens_are_found),
        cmocka_unit_test(a_jwt_is_found),
        cmocka_unit_test(private_keys_are_found),
        cmocka_unit_test(only_a_real_password_in_a_url_is_found),
        cmocka_unit_test(a_placeholder_is_never_a_finding),
        cmocka_unit_test(ordinary_text_has_no_findings),
        cmocka_unit_test(random_bytes_have_no_findings),
        cmocka_unit_test(any_two_encodings_are_seen_through),
        cmocka_unit_test(three_encodings_are_the_limit),
        cmocka_unit_test(a_value_is_found_anywhere_in_a_blob),
        cmocka_unit_test(an_encoded_finding_has_its_span_and_outermost_encoding),
        cmocka_unit_test(values_that_share_a_start_are_told_apart),
        cmocka_unit_test(a_long_value_is_known_by_its_start_and_a_short_one_refused),
        cmocka_unit_test(kinds_choose_and_the_visitor_stops),
        cmocka_unit_test(repetition_costs_linear_time),
    };
    return cmocka_run_group_tests(tests, detector_open, detector_close);
}
