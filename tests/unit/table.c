#include "table/table.h"

#include <iconv.h>

#include "record/json.h"
#include "support.h"

static const TableHints hints = {"prompt|input", "cases|tests"};
static const char clean[] = "{'id':'1','prompt':'a, b'}{'id':'2','prompt':'c'}";

typedef struct {
    const char *name, *contents, *expected;
} Sample;

// With ' for ", to keep the expected texts legible.
static bool collect(const Row *row, void *rows, Error *error)
{
    AUTO_FREE char *text = json_dumps(row->cells, JSON_COMPACT);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    error_set(error, "stopped at row %zu", row->number);
    return buffer_add_text(rows, text) && !row_cell(row->cells, "stop");
}

// The rows, or the error from the file's name on.
static char *read_bytes(const Scratch *scratch, const char *name, const Buffer *contents,
                        const TableHints *given)
{
    assert_true(replace_file(scratch->fd, name, buffer_text(contents), contents->length));
    AUTO_FREE char *path = path_join(scratch->path, name);
    AUTO_BUFFER Buffer rows = buffer_with_maximum(64 * MIB);
    Error error;
    if (table_each_row(path, given, collect, &rows, &error))
        return buffer_take(&rows);
    return copy_text(error.text + strlen(scratch->path) + 1);
}

static char *read_sample(const Scratch *scratch, const Sample *sample, const TableHints *given)
{
    AUTO_BUFFER Buffer contents = buffer_of_text(sample->contents);
    return read_bytes(scratch, sample->name, &contents, given);
}

static const Sample saved[] = {
    {"f.csv", "id,prompt\n1,\"a, b\"\n2,c"},
    {"f.CSV", "\xef\xbb\xbfid,prompt\r\n1,\"a, b\"\r\n2,c\r\n\r\n"},
    {"f.csv", "id;prompt;;\r1;a, b;;\r2;c;;\r;;;\r"},
    {"f.csv", "sep=;\nid;prompt\n1;a, b\n2;c\n"},
    {"f.csv", "My cases,\n,\nid,prompt\n1,\"a, b\"\n2,c\n"},
    {"f.csv", "Prompt\n\n\nid|prompt\n1|a, b\n2|c\n"},
    {"f.csv", "```csv\nid, prompt\n1, \"a, b\"\n2, c\n```\n"},
    {"f.txt", "Cases, by date\nid\tprompt\n1\ta, b\n2\tc\n"},
    {"f.json", "{\"id\":\"1\",\"prompt\":\"a, b\"}\n\n{\"id\":\"2\",\"prompt\":\"c\"}"},
    {"f.jsonl", "[{\"id\":\"1\",\"prompt\":\"a, b\"},\r\n{\"id\":\"2\",\"prompt\":\"c\"}]"},
    {"f", "- id: '1'\n  prompt: a, b\n- {id: '2', prompt: c}\n"},
};

TEST(reads_files_as_people_save_them)
{
    EACH_OF (sample, saved) {
        assert_owned(read_sample(*state, sample, &hints), clean);
        assert_owned(read_sample(*state, sample, NULL), clean);
    }
}

TEST(reads_awkward_cells_and_shapes)
{
    static const Sample samples[] = {
        {"f.csv", "prompt\nWell, no; yes\n\"x\r\n\"\"y\"\"\"\n",
         "{'prompt':'Well, no; yes'}{'prompt':'x\\n\\'y\\''}"},
        {"f.csv", "word\na, b\nc, d\n", "{'word':'a, b'}{'word':'c, d'}"},
        {"f.csv", "prompt\ncaf\xe9 \x80\n", "{'prompt':'caf\xc3\xa9 \xe2\x82\xac'}"},
        {"f.csv", ",prompt,b\n0,x\n", "{'(column 1)':'0','prompt':'x','b':''}"},
        {"f.tsv", "a\tb\n\"x\" y\tz\n", "{'a':'\\'x\\' y','b':'z'}"},
        {"f.csv", "prompt,b\n", ""},
        {"f.json", "{\"n\":1,\"Cases\":[{\"a\":1}],\"z\":[2]}", "{'a':1}"},
        {"f.json", "{\"tests\":[{}]}\n{\"tests\":[]}", "{'tests':[{}]}{'tests':[]}"},
        {"f.yml", "about: x\ntests:\n- a: no\n", "{'a':'no'}"},
    };
    EACH_OF (sample, samples)
        assert_owned(read_sample(*state, sample, &hints), sample->expected);
}

TEST(names_the_place_and_the_cause)
{
    static const Sample samples[] = {
        {"f.csv", "", "f.csv:1: the file is empty"},
        {"f.csv", ",,\n,,\n", "no header"},
        {"f.csv", "a b,A_b\n1,2\n", "f.csv:1: columns 1 and 2 are both"},
        {"f.csv", "a,b\n\"1\n\",2\n1,2,3\n", "f.csv:4: the row has 3 cells"},
        {"f.csv", "a,b\n1,2,3\n4,5,6\n", "f.csv:2: the row has 3 cells"},
        {"f.csv", "a,b\n1,\"x\n2,\"y\"\n", "f.csv:2: a quote in this row is not closed"},
        {"f.csv", "a\n\xc3\xa9\n\xe9\n", "f.csv:3: this line mixes"},
        {"f.csv", "a\n\xe9\n\xc3\xa9\n", "f.csv:3: this line mixes"},
        {"f.csv", "\nstop\nx\n", "f.csv:3: stopped at row 1"},
        {"f.xlsx", "PK\3\4", "f.xlsx:1: the file is an Excel"},
        {"f.csv", "\x1f\x8b\x08", "gzip"},
        {"f.json", "[{},\n{\"a\":\n}]", "f.json:3: not valid JSON"},
        {"f.json", "[{}", "cut short"},
        {"f.json", "[1]", "row 1 is a bare value"},
        {"f.json", "{\"rows\":[{}]}", "under 'cases'"},
        {"f.json", "{\"cases\":[],\"tests\":[]}", "second list"},
        {"f.yaml", "- &x {a: 1}\n- *x\n", "f.yaml:2: aliases"},
        {"f.yaml", "- a: 1\n- stop: 1\n  b: 2\n", "f.yaml:2: stopped at row 2"},
    };
    EACH_OF (sample, samples) {
        AUTO_FREE char *text = read_sample(*state, sample, &hints);
        assert_contains(text, sample->expected);
    }
    AUTO_BUFFER Buffer nul = buffer_of("a,b\n1,\0\n", 8);
    AUTO_FREE char *text = read_bytes(*state, "f.csv", &nul, NULL);
    assert_contains(text, "f.csv:2: the file holds a NUL");
    Error error;
    assert_false(table_each_row(((Scratch *)*state)->path, NULL, collect, NULL, &error));
    assert_contains(error.text, "is a folder");
}

static Buffer repeated(const char *head, const char *part, size_t times, const char *tail)
{
    Buffer contents = buffer_of_text(head);
    while (times--)
        buffer_add_text(&contents, part);
    buffer_add_text(&contents, tail);
    return contents;
}

static Buffer encoded(const Buffer *text, const char *encoding)
{
    Buffer bytes = buffer_with_maximum(64 * MIB);
    iconv_t converter = iconv_open(encoding, "UTF-8");
    char *from = text->data, *to = buffer_room(&bytes, text->length * 2 + 2);
    size_t left = text->length, room = text->length * 2 + 2;
    assert_int_equal(iconv(converter, &from, &left, &to, &room), 0);
    iconv_close(converter);
    buffer_extend(&bytes, (size_t)(to - bytes.data));
    return bytes;
}

// Long enough that characters, line ends and rows straddle the edges of chunks and windows.
TEST(streams_every_format_and_encoding)
{
#define WORD "\xc3\xa9\xf0\x9f\x99\x82"
    static const char *const forms[][4] = {
        {"f.csv", "a,b\r\n", "\"" WORD "\",xx\r\n", ""},
        {"f.json", "{\"cases\":[", "{\"a\":\"" WORD "\",\"b\":\"xx\"},\n", "]}"},
        {"f.yaml", "", "- a: " WORD "\n  b: xx\n", ""},
    };
    static const char *const encodings[] = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE"};
    AUTO_BUFFER Buffer expected = repeated("", "{'a':'" WORD "','b':'xx'}", 200000, "");
    EACH_OF (encoding, encodings) {
        const char *const *form = forms[(size_t)(encoding - encodings) % COUNT(forms)];
        AUTO_BUFFER Buffer text = repeated(form[1], form[2], 200000, form[3]);
        AUTO_BUFFER Buffer bytes = encoded(&text, *encoding);
        AUTO_FREE char *rows = read_bytes(*state, form[0], &bytes, &hints);
        check(same_text(rows, expected.data), "%s, %s: %.200s", form[0], *encoding, rows);
    }
}

TEST(refuses_what_is_too_large)
{
    static const char *const forms[][5] = {
        {"f.csv", "a,b\n1,", "xx", "\n", "f.csv:2: the row is longer than 1 MiB"},
        {"f.csv", "", "a,", "\n", "f.csv:1: the row has more than 1,024 columns"},
        {"f.jsonl", "{\"a\":\"", "xx", "\"}", "f.jsonl:1: the row is longer than 1 MiB"},
        {"f.yaml", "- a: ", "xx", "\n", "f.yaml:1: the row is longer than 1 MiB"},
        {"f.yaml", "- ", "[", "\n", "nest at most"},
    };
    EACH_OF (form, forms) {
        AUTO_BUFFER Buffer contents = repeated((*form)[1], (*form)[2], 2 * MIB, (*form)[3]);
        AUTO_FREE char *text = read_bytes(*state, (*form)[0], &contents, &hints);
        assert_contains(text, (*form)[4]);
    }
}

TEST(survives_damaged_files)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < 2000; i++) {
        const Sample *sample = &saved[i % COUNT(saved)];
        AUTO_BUFFER Buffer contents = buffer_of_text(sample->contents);
        for (size_t edits = 0; edits < 3; edits++)
            contents.data[random_below(&seed, contents.length)] =
                "\"\n,;\t[]{}:*\xff\xc3 "[random_below(&seed, 15)];
        free(read_bytes(*state, sample->name, &contents, &hints));
    }
}

TEST(matches_names_loosely)
{
    assert_true(is_column_named(" Best-Answer\xc2\xa0", "x|best_answer"));
    assert_false(is_column_named("best", "best_answer"));
    assert_false(is_column_named("", ""));
    AUTO_JSON json_t *cells = json_pack("{sisi}", "Input", 1, "PROMPT", 2);
    assert_int_equal(json_integer_value(row_cell(cells, "prompt|input")), 2);
    assert_null(row_cell(cells, "id"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(reads_files_as_people_save_them),
        scratch_test(reads_awkward_cells_and_shapes),
        scratch_test(names_the_place_and_the_cause),
        scratch_test(streams_every_format_and_encoding),
        scratch_test(refuses_what_is_too_large),
        scratch_test(survives_damaged_files),
        cmocka_unit_test(matches_names_loosely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
