#include "net/hello.h"

#include "support.h"

#define BYTES(literal) ((Bytes){literal, sizeof(literal) - 1})
#define RANDOM "0123456789abcdef0123456789abcdef"
#define CIPHERS "\0\2\x13\1"
#define START "\3\3" RANDOM "\0" CIPHERS "\1\0" // all that comes before the extensions
#define NAME_A "\0\0\0\6\0\4\0\0\1a"
#define LARGEST_RECORD (16 * KIB)

static void add_number(Buffer *out, size_t size, size_t number)
{
    while (size--)
        buffer_add(out, &(uint8_t){(uint8_t)(number >> 8 * size)}, 1);
}

static void add_vector(Buffer *out, size_t length_size, Bytes bytes)
{
    add_number(out, length_size, bytes.length);
    buffer_add(out, bytes.data, bytes.length);
}

static Bytes bytes_of(const Buffer *buffer)
{
    return (Bytes){buffer_text(buffer), buffer->length};
}

// A hello with these contents, in records of at most `most` bytes.
static Buffer records_of(Bytes contents, size_t most)
{
    AUTO_BUFFER Buffer message = buffer_of_text("\1");
    add_vector(&message, 3, contents);
    Buffer records = buffer_with_maximum(MIB);
    for (size_t at = 0; at < message.length; at += most) {
        size_t left = message.length - at;
        buffer_add_text(&records, "\x16\3\1");
        add_vector(&records, 2, (Bytes){message.data + at, left < most ? left : most});
    }
    return records;
}

static Buffer hello_with(Bytes extensions, size_t most)
{
    AUTO_BUFFER Buffer contents = buffer_of(START, sizeof START - 1);
    add_vector(&contents, 2, extensions);
    return records_of(bytes_of(&contents), most);
}

static Buffer hello_naming(Bytes name)
{
    AUTO_BUFFER Buffer extension = buffer_of("\0\0", 2);
    add_number(&extension, 2, name.length + 5);
    add_number(&extension, 2, name.length + 3);
    add_number(&extension, 1, 0);
    add_vector(&extension, 2, name);
    return hello_with(bytes_of(&extension), LARGEST_RECORD);
}

// Parses a copy of the exact size, so that ASan sees a read past the end.
static Parse parse_copy(Bytes input, ClientHello *hello, Error *error)
{
    AUTO_FREE char *copy = memcpy(allocate(input.length), input.data, input.length);
    return hello_parse((Bytes){copy, input.length}, hello, error);
}

// These two free `records`.
static ClientHello assert_named(Buffer records, const char *name)
{
    AUTO_BUFFER Buffer input = records;
    ClientHello hello = {"untouched"};
    Error error = {0};
    for (size_t cut = 0; cut < input.length; cut += 1 + input.length / KIB)
        check(parse_copy((Bytes){input.data, cut}, &hello, &error) == PARSE_MORE, "'%s' at %zu: %s",
              name, cut, error.text);
    check(parse_copy(bytes_of(&input), &hello, &error) == PARSE_DONE, "'%s': %s", name, error.text);
    buffer_add_text(&input, "\x17\3\3 early data");
    assert_int_equal(parse_copy(bytes_of(&input), &hello, &error), PARSE_DONE);
    assert_text(hello.server_name, name);
    return hello;
}

static void assert_refused(Buffer records, const char *reason)
{
    AUTO_BUFFER Buffer input = records;
    ClientHello hello = {"untouched"};
    Error error = {0};
    check(parse_copy(bytes_of(&input), &hello, &error) == PARSE_BAD, "no '%s'", reason);
    assert_contains(error.text, reason);
    assert_text(hello.server_name, "untouched");
}

typedef struct {
    Bytes input;
    const char *reason;
} Refusal;

TEST(reads_a_name_in_one_spelling)
{
    static const Bytes sound[] = {BYTES("a-1._b.example"), BYTES("A-1._B.Example.")};
    static const Bytes unsound[] = {
        BYTES(""),     BYTES("."),   BYTES(".a"),    BYTES("a.."), BYTES("a..b"),
        BYTES("a\0b"), BYTES("a b"), BYTES("a:443"), BYTES("*.a"), BYTES("\xc3\xa9"),
    };
    EACH_OF (name, sound)
        assert_named(hello_naming(*name), "a-1._b.example");
    EACH_OF (name, unsound)
        assert_refused(hello_naming(*name), "not a host name");
}

TEST(limits_labels_and_names)
{
    AUTO_FREE char *longest = format("%063d.%063d.%063d.%061d", 0, 0, 0, 0);
    AUTO_FREE char *dotted = format("%s.", longest);
    AUTO_FREE char *longer = format("%s0", longest);
    AUTO_FREE char *long_label = format("%064d", 0);
    assert_named(hello_naming((Bytes){longest, 253}), longest);
    assert_named(hello_naming((Bytes){dotted, 254}), longest);
    assert_refused(hello_naming((Bytes){longer, 254}), "not a host name");
    assert_refused(hello_naming((Bytes){long_label, 64}), "not a host name");
}

TEST(reads_extensions_in_records_of_any_size)
{
    static const struct {
        Bytes extensions;
        ClientHello hello;
    } cases[] = {
        {BYTES(""), {"", false}},
        {BYTES("\xff\xff\0\1x" NAME_A), {"a", false}},
        {BYTES(NAME_A "\xfe\x0d\0\1x"), {"a", true}},
        {BYTES("\xff\xce\0\0"), {"", true}},
    };
    EACH_OF (one, cases) {
        for (size_t most = 1; most <= 64; most++) {
            ClientHello got =
                assert_named(hello_with(one->extensions, most), one->hello.server_name);
            assert_int_equal(got.has_encrypted_hello, one->hello.has_encrypted_hello);
        }
    }
    assert_named(records_of(BYTES(START), LARGEST_RECORD), "");
}

TEST(refuses_extensions_that_could_name_another_server)
{
    static const Refusal cases[] = {
        {BYTES(NAME_A NAME_A), "repeats"},
        {BYTES("\0\x17\0\0" NAME_A "\0\x17\0\0"), "repeats"},
        {BYTES(NAME_A "\0"), "cut short"},
        {BYTES(NAME_A "\0\x17\0\1"), "cut short"},
        {BYTES("\0\0\0\0"), "just one"},
        {BYTES("\0\0\0\x0a\0\x08\0\0\1a\0\0\1b"), "just one"},
        {BYTES("\0\0\0\x0a\0\4\0\0\1a\0\0\1b"), "just one"},
        {BYTES("\0\0\0\6\0\4\1\0\1a"), "just one"},
        {BYTES("\0\0\0\6\0\4\0\0\2a"), "just one"},
    };
    EACH_OF (one, cases)
        assert_refused(hello_with(one->input, LARGEST_RECORD), one->reason);
}

TEST(refuses_malformed_messages)
{
    static const Refusal cases[] = {
        {BYTES(""), "do not agree"},
        {BYTES(START "\0"), "do not agree"},
        {BYTES(START "\0\0" NAME_A), "do not agree"},
        {BYTES(START "\0\x0b" NAME_A), "do not agree"},
        {BYTES("\2\0" RANDOM "\0" CIPHERS "\1\0"), "malformed"},
        {BYTES("\3\3" RANDOM "\x21" RANDOM "x" CIPHERS "\1\0"), "malformed"},
        {BYTES("\3\3" RANDOM "\0\0\0\1\0"), "malformed"},
        {BYTES("\3\3" RANDOM "\0\0\1x\1\0"), "malformed"},
        {BYTES("\3\3" RANDOM "\0" CIPHERS "\0"), "malformed"},
    };
    EACH_OF (one, cases)
        assert_refused(records_of(one->input, LARGEST_RECORD), one->reason);
    assert_named(records_of(BYTES("\3\3" RANDOM "\x20" RANDOM CIPHERS "\1\0"), KIB), "");
}

TEST(refuses_bad_records_without_waiting)
{
    static const Refusal cases[] = {
        {BYTES("G"), "not a TLS handshake"},
        {BYTES("\x16\2"), "not a TLS handshake"},
        {BYTES("\x16\3\1\0\1\1\x15"), "not a TLS handshake"},
        {BYTES("\x16\3\1\0\0"), "empty or too large"},
        {BYTES("\x16\3\1\x40\1"), "empty or too large"},
        {BYTES("\x16\3\1\0\x40\2"), "does not start with"},
        {BYTES("\x16\3\1\0\x40\1\0\0\x3b"), "goes on after"},
        {BYTES("\x16\3\1\0\x40\1\1\0\0"), "larger than"},
    };
    EACH_OF (one, cases)
        assert_refused(buffer_of(one->input.data, one->input.length), one->reason);
}

// `size` is that of the message, without record headers.
static Buffer padded_hello(size_t size, size_t most)
{
    AUTO_BUFFER Buffer extensions = buffer_of(NAME_A "\0\x15", sizeof NAME_A + 1);
    size_t padding = size - 4 - (sizeof START - 1) - 2 - extensions.length - 2;
    AUTO_FREE char *zeros = allocate(padding);
    add_vector(&extensions, 2, (Bytes){zeros, padding});
    return hello_with(bytes_of(&extensions), most);
}

TEST(limits_the_size_and_the_records)
{
    size_t largest = HELLO_LARGEST - 10; // two record headers
    assert_named(padded_hello(largest, LARGEST_RECORD), "a");
    assert_refused(padded_hello(largest + 1, LARGEST_RECORD), "larger than 32 KiB");
    assert_named(padded_hello(64, 1), "a");
    assert_refused(padded_hello(65, 1), "more than 64 records");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_name_in_one_spelling),
        cmocka_unit_test(limits_labels_and_names),
        cmocka_unit_test(reads_extensions_in_records_of_any_size),
        cmocka_unit_test(refuses_extensions_that_could_name_another_server),
        cmocka_unit_test(refuses_malformed_messages),
        cmocka_unit_test(refuses_bad_records_without_waiting),
        cmocka_unit_test(limits_the_size_and_the_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
