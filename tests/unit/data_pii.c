#include "pii/pii.h"

#include "support.h"

enum {
    ALL_TYPES = (1 << PII_TYPE_COUNT) - 1
};

static void check_spans(const PiiSpans *found, size_t length)
{
    size_t end = 0;
    EACH (span, found) {
        check(end <= span->start && span->start < span->end && span->end <= length,
              "a span from %zu to %zu follows one to %zu", span->start, span->end, end);
        end = span->end;
    }
}

// The text with each finding as [type:value].
static char *marked(unsigned types, const char *column, const char *text)
{
    PiiFinder *finder = pii_finder_create(types);
    PiiSpans found = {0};
    pii_find_in_cell(finder, pii_column_named(column), text, strlen(text), &found);
    check_spans(&found, strlen(text));
    char *result = copy_text("");
    size_t at = 0;
    EACH (span, &found) {
        replace_text(&result, format("%s%.*s[%s:%.*s]", result, (int)(span->start - at), text + at,
                                     pii_type_name(span->type), (int)(span->end - span->start),
                                     text + span->start));
        at = span->end;
    }
    replace_text(&result, format("%s%s", result, text + at));
    free(found.items);
    pii_finder_free(finder);
    return result;
}

static char *without_marks(const char *text)
{
    char *plain = copy_text(text);
    char *next = plain;
    for (bool inside = false; *text; text++) {
        const char *colon =
            *text == '[' ? text + 1 + strspn(text + 1, "abcdefghijklmnopqrstuvwxyz_") : text;
        if (colon > text + 2 && *colon == ':') {
            text = colon;
            inside = true;
        } else if (inside && *text == ']') {
            inside = false;
        } else {
            *next++ = *text;
        }
    }
    *next = 0;
    return plain;
}

static void check_all(unsigned types, const char *const *cases, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *plain = without_marks(cases[i]);
        AUTO_FREE char *actual = marked(types, "", plain);
        if (!same_text(actual, cases[i])) {
            print_error("expected %s\n     got %s\n", cases[i], actual);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

#define CHECK_ALL(types, ...)                                                                      \
    const char *const cases[] = {__VA_ARGS__};                                                     \
    check_all(types, cases, COUNT(cases))

TEST(finds_values_by_form)
{
    CHECK_ALL(PII_DEFAULT_TYPES, "Déjà vu, ça coûte 5 €: [email:kim@example.org] écrit.",
              "Paid with [card:4111 1111 1111 1111] from [iban:DE89370400440532013000].",
              "The debit card [card:501800000009] was declined.",
              "Taxpayer [ssn:536-22-8726], passport no. [national_id:X1234567]",
              "Seen from [ip:203.0.113.9]:443 and [ip:2001:db8::8a2e:370:7334].",
              "Between [ip:10.0.0.1]-[ip:10.0.0.9], then [ip:fe80::1]",
              "请联系[email:kim@example.org]或[ip:203.0.113.9]谢谢",
              "the password is [secret:tr0ub4dor&3].",
              "[email:josé.núñez@gmail.com], [email:ann@münchen.de], [email:élodie@école.fr]",
              "«[email:иван@example.org]», b'[email:ann@example.org]', [email:o'brien@example.org]",
              "/u?email=[email:ann%40gmail.com]&phone=[phone:%2B14158672291]&off=5%",
              "Authorization: Basic [secret:YWxhZGRpbjpvcGVuc2VzYW1l]",
              "Bearer [secret:abcDEF123456.7890]",
              "Authorization: Bearer YOUR_TOKEN, or bearer authentication",
              "My social is [ssn:219 09 9999]", "Part no. 482-19-3375, or else 482-19-3375-B",
              "SSN [ssn:482-19-3375]-A");
}

TEST(finds_phones)
{
    CHECK_ALL(PII_DEFAULT_TYPES, "[phone:+44 20 7946 0958]", "[phone:+14155550123]",
              "[phone:+49 (0)30 901820]", "Try [phone:(415) 555-0123 ext. 42] after six.",
              "[phone:1-800-555-0199]", "[phone:415.555.0123x77]",
              "It is [phone:020 7946 0958], I think.", "[phone:01.99.00.12.34]",
              "Ring us on [phone:555 0123] tonight.", "Fax: [phone:4155550123]",
              "Home: [phone:22 55 01 23]", "[phone:555-0123] (office), [phone:555-0124]-fax",
              "Tel.[phone:030/901820]", "Call [phone:415-555-0123] 24 hours a day.");
}

TEST(finds_dates_of_birth_only_by_context)
{
    CHECK_ALL(PII_DEFAULT_TYPES, "DOB: [date_of_birth:1984-03-09]",
              "I was born on the [date_of_birth:3rd of May, 1971].",
              "Date of birth [date_of_birth:09/03/84], seen 10/03/24",
              "Geburtsdatum: [date_of_birth:9. März 1984]", "Delivered on 1984-03-09.",
              "The idea was born in 2019.");
}

TEST(finds_names)
{
    CHECK_ALL(PII_DEFAULT_TYPES, "Yesterday [person:Priya Raghunathan] resigned.",
              "Ask Dr. [person:Quill] first.",
              "[person:Ludwig van Beethoven] and [person:Jean-Pierre O'Neill] agree.",
              "A note from [person:Ysolde K. Tremaine]'s desk.", "My name is [person:Xolani].",
              "Été: [person:Zoë Åkerström] était là.", "We hired [person:Mark Baker].",
              "[person:Thandiwe], could you look?", "ask [person:maria gonzalez] about it",
              "[person:Anna Brightwater] left; we miss [person:Brightwater].",
              "Signed, [person:JOHN SMITH]", "[person:Smith], [person:John]");
}

TEST(finds_addresses)
{
    CHECK_ALL(PII_DEFAULT_TYPES, "Go to [address:221B Baker Street, London NW1 6XE] and wait.",
              "[address:350 5th Ave, Suite 12\nNew York, NY 10118]\nThanks for waiting",
              "Wir sind in der [address:Lindenstraße 5, 10969 Berlin].",
              "Au [address:12 rue de la Paix, 75002 Paris].",
              "[address:Calle Mayor 5, 28013 Madrid]", "[address:310 W 85th St]",
              "[address:12 E. 4th Street]", "[address:ul. Długa 7]", "[address:Váci utca 3]",
              "Write to [address:P.O. Box 12].", "She lives at [address:Vesterbro 14].",
              "Postcode: [address:SW1A 1AA]", "[address:9 Elm Road]\nPhone: [phone:555 0123]",
              "we are at [address:12 high street] now");
}

TEST(finds_places_and_organisations_when_asked)
{
    assert_owned(marked(PII_DEFAULT_TYPES, "", "Acme Ltd left Peru."), "Acme Ltd left Peru.");
    CHECK_ALL(ALL_TYPES, "[organisation:Acme Ltd] left [location:New Zealand].",
              "She works at [organisation:Initech] and lives in [location:Tromsø].");
}

TEST(leaves_ordinary_text_alone)
{
    CHECK_ALL(PII_DEFAULT_TYPES, "", "H1",
              "v1.2.3.4, version 1.2.3.4, 2.14.1, lib-1.2.3.4, Chrome/120.0.0.0 and 1.2.3.4.5",
              "Call at 2024-03-09 12:30:45, 2024-03-09T12:30:45+01:00 or 09.03.2024; 1709987445",
              "550e8400-e29b-41d4-a716-446655440000 da39a3ee5e6b4b0d3255bfef95601890afd80709",
              "It costs $1,234,567.89, or 1 234 567 €, or +12.3456789.",
              "Call about order 415-555-0123 or invoice no. 0123 456 789.", "ISBN 0-306-40615-2",
              "00:1a:2b:3c:4d:5e at 127.0.0.1, mask 255.255.255.0", "From 1990-2005 and 2010-2020",
              "Getting Started With Advanced Memory Management", "The Long Road Ahead",
              "Frequently Asked Questions\nTerms And Conditions\nQuarterly Revenue Forecast",
              "Mitigating Heterogeneous Latency Anomalies", "Top 10 Ways To Save",
              "Mark the box. Will it work? May we begin? Grant access in June.",
              "Wall clock time rose. Hope is not a plan. Bill the customer.",
              "The file name is Makefile.", "See Table 3, Figure 12 and Unit 4.",
              "std::vector<Frame> frames = Parser::read(a[1::2]); ada.max(john_smith);",
              "password = getenv(\"PASSWORD1\")", "Send it via Bluetooth 5.",
              "It is a 5 minute walk.");
}

TEST(reads_the_names_of_columns)
{
    static const struct {
        const char *name;
        PiiType type;
    } cases[] = {
        {"Surname", PII_PERSON},          {"billing_first_name", PII_PERSON},
        {"Prénom", PII_PERSON},           {"customer.dateOfBirth", PII_DATE_OF_BIRTH},
        {"Teléfono", PII_PHONE},          {"phone2", PII_PHONE},
        {"E-Mail Address", PII_EMAIL},    {"client_ip_address", PII_IP},
        {"Address Line 1", PII_ADDRESS},  {"Straße", PII_ADDRESS},
        {"Passwort", PII_SECRET},         {"name", PII_TYPE_COUNT},
        {"product_name", PII_TYPE_COUNT}, {"file name", PII_TYPE_COUNT},
        {"mac_address", PII_TYPE_COUNT},  {"hotel", PII_TYPE_COUNT},
        {"phone_model", PII_TYPE_COUNT},  {"", PII_TYPE_COUNT},
    };
    EACH_OF (item, cases)
        check(pii_column_hint(item->name) == item->type, "column '%s'", item->name);
}

TEST(judges_a_cell_by_its_column)
{
    static const char *const cases[][3] = {
        {"surname", " Stone ", " [person:Stone] "},
        {"surname", "王", "[person:王]"},
        {"surname", "N/A", "N/A"},
        {"surname", "kim@example.org", "[email:kim@example.org]"},
        {"name", "Stone", "Stone"},
        {"surname", "Null", "[person:Null]"},
        {"surname", "Na", "[person:Na]"},
        {"surname", "NULL", "NULL"},
        {"dob", "14-Mar-87", "[date_of_birth:14-Mar-87]"},
        {"dob.day", "4", "[date_of_birth:4]"},
        {"address", "北京市朝阳区建国路88号", "[address:北京市朝阳区建国路88号]"},
        {"address", "c/o Tala, Rose Cottage | Bath", "[address:c/o Tala, Rose Cottage | Bath]"},
        {"phone", "415-867-2291; 415-867-2292; 8672293",
         "[phone:415-867-2291; 415-867-2292; 8672293]"},
        {"phone", "-", "-"},
        {"name.first", "Hope", "[person:Hope]"},
        {"first", "Thandiwe", "[person:Thandiwe]"},
        {"last", "week", "week"},
        {"name", "王伟", "[person:王伟]"},
        {"name", "thandiwe dlamini", "[person:thandiwe dlamini]"},
        {"name", "garden chair", "garden chair"},
        {"cvv", "123", "[secret:123]"},
        {"account_number", "31926819", "[iban:31926819]"},
        {"zip", "E2 8AA", "[address:E2 8AA]"},
        {"username", "tdlamini7", "[person:tdlamini7]"},
        {"dob", "1984-03-09", "[date_of_birth:1984-03-09]"},
        {"phone", "5550123", "[phone:5550123]"},
        {"is_mobile", "1", "1"},
        {"password", "correct horse", "[secret:correct horse]"},
        {"address", "203.0.113.9", "[ip:203.0.113.9]"},
    };
    EACH_OF (item, cases)
        assert_owned(marked(PII_DEFAULT_TYPES, (*item)[0], (*item)[1]), (*item)[2]);
}

TEST(keeps_spans_in_order_on_any_text)
{
    static const char *const pieces[] = {" ",
                                         " ",
                                         " ",
                                         ", ",
                                         ".",
                                         "\n",
                                         "-",
                                         ":",
                                         "(",
                                         ")",
                                         "+",
                                         "'",
                                         "é",
                                         "\xcc\x81",
                                         "€",
                                         "中",
                                         "1",
                                         "12",
                                         "415",
                                         "0123",
                                         "Anna",
                                         "J",
                                         "van",
                                         "Mr",
                                         "Street",
                                         "rue",
                                         "Apt",
                                         "born",
                                         "May",
                                         "call",
                                         "card",
                                         "password",
                                         "Inc",
                                         "Peru",
                                         "corner of",
                                         "and",
                                         "a@example.org",
                                         "10.0.0.1",
                                         "fe80::",
                                         "x",
                                         "%40",
                                         "%C3%A9",
                                         "%20",
                                         "zip"};
    PiiFinder *finder = pii_finder_create(ALL_TYPES);
    PiiSpans found = {0};
    uint64_t seed = 1;
    size_t total = 0;
    for (int round = 0; round < 50000; round++) {
        char text[512] = "";
        char *end = text;
        for (size_t count = random_below(&seed, 30); count; count--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT(pieces))]);
        pii_find(finder, random_below(&seed, PII_TYPE_COUNT + 1), text, end - text, &found);
        check_spans(&found, end - text);
        total += found.count;
    }
    assert_true(total > 1000);
    free(found.items);
    pii_finder_free(finder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_values_by_form),
        cmocka_unit_test(finds_phones),
        cmocka_unit_test(finds_dates_of_birth_only_by_context),
        cmocka_unit_test(finds_names),
        cmocka_unit_test(finds_addresses),
        cmocka_unit_test(finds_places_and_organisations_when_asked),
        cmocka_unit_test(leaves_ordinary_text_alone),
        cmocka_unit_test(reads_the_names_of_columns),
        cmocka_unit_test(judges_a_cell_by_its_column),
        cmocka_unit_test(keeps_spans_in_order_on_any_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
