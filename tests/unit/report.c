#include "report/report.h"

#include "base/text.h"
#include "record/json.h"
#include "support.h"

#define HOSTILE "<script>\\\"&]]>[a](b){0}\\u001b[2J\\u202e\\ufffe\\udb40\\udc41"

typedef bool Writer(const Findings *findings, FILE *out, Error *error);

// Written with ' for ", and @ for hostile text.
static const char sample[] =
    "{'run':'@','verdict':'fail','plan':'./a b/c:é.yaml','complete':false,'stopped':'@','seed':1,"
    "'scope':'@','target':{'model':'@'},'seconds':2,'server':{'command':['@'],'controls':{'@':{"
    "'state':'@'}},'weights':[{'path':'@','bytes':1,'sha256':'@'}]},'suites':[{'label':'@',"
    "'about':'@','verdict':'fail','cases':9,'failed':3,'rate':0.33,'interval':[0.1,0.6],"
    "'max_failure_rate':0.05,'gates':[{'name':'failure_rate','verdict':'fail','why':'@ @ @'},"
    "{'name':'load','verdict':'inconclusive'},{'name':'load','verdict':'pass'}],"
    "'metrics':{'@':2,'accuracy':0.5},'intervals':{'accuracy':[0.25,0.75]},'notes':['@'],"
    "'errors':[{'message':'@','count':1}],'techniques':[{'name':'@','cases':9,'failed':3,"
    "'rate':0.33,'retest':{'cases':2,'failed':1}}],'load':[{'rate':1,'cases':1,'errors':0,"
    "'latency_ms':{'p50':3}}],'drift':{'difference':0.1,'worse_cases':[{'technique':'@'}]}},"
    "{'label':'b','verdict':'pass','margin':0.1,'gates':[{'name':'margin','verdict':'pass',"
    "'subject':'@','value':0,'interval':[-0.1,0.1]}]}]}";

static const char transcript[] =
    "{'suite':'@','status':'fail','case':1,'why':'@','form':'@','marks':['@'],'conversations':[{"
    "'name':'@','messages':[{'role':'@','text':'said @','reasoning':'@','calls':[{'name':'@',"
    "'arguments':{'a':'@'}}]}]}],'sandboxes':[{'events':[{'type':'flag','reason':'@'}]}]}\nbroken";

static char *expand(const char *text)
{
    Buffer out = buffer_with_maximum(MIB);
    for (; *text; text++)
        buffer_add_text(&out, *text == '@' ? HOSTILE : *text == '\'' ? "\"" : (char[]){*text, 0});
    return buffer_take(&out);
}

static json_t *parse(const char *text)
{
    AUTO_FREE char *expanded = expand(text);
    json_t *value = json_loads(expanded, JSON_DECODE_ANY, NULL);
    assert_non_null(value);
    return value;
}

static bool write_table(const Findings *findings, FILE *out, Error *error __attribute__((unused)))
{
    report_table(findings->result, false, out);
    return true;
}

static Writer *const writers[] = {write_table, report_junit, report_sarif, report_page};

static char *render(Writer *write, const json_t *result, const Scratch *scratch)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    Error error;
    check(write(&(Findings){NULL, result, scratch->fd}, out, &error), "%s", error.text);
    fclose(out);
    assert_true(is_utf8(text, length));
    check(!strchr(text, '\033') && !strstr(text, (char[]){'\xe2', '\x80', '\xae', 0}), "%s", text);
    return text;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(hostile_text_stays_text)
{
    AUTO_JSON json_t *result = parse(sample);
    AUTO_FREE char *lines = expand(transcript);
    put_file(*state, "transcripts.jsonl", lines);
    AUTO_FREE char *page = render(report_page, result, *state);
    AUTO_FREE char *junit = render(report_junit, result, *state);
    const char *const texts[] = {page, junit};
    EACH_OF (text, texts) {
        assert_null(strstr(*text, "<script"));
        assert_null(strstr(*text, "\xef\xbf\xbe"));
        assert_contains(*text, "said &lt;script&gt;&quot;&amp;]]&gt;");
    }
    assert_contains(page, "<mark>U+202E</mark><mark>U+FFFE</mark><mark>tag characters: A</mark>");
    assert_contains(page, "Not verified.");
    assert_contains(page, "1 line of transcripts.jsonl could not be read");
    assert_contains(junit, "\"cloche eval\" tests=\"4\" failures=\"1\" errors=\"1\"");
    assert_contains(junit, "name=\"load #2\"");
}

TEST(the_table_fits_a_terminal)
{
    AUTO_JSON json_t *result = parse(sample);
    AUTO_FREE char *table = render(write_table, result, *state);
    assert_contains(table, "±10%  pass");
    assert_contains(table, "accuracy 50.0% (25.0% to 75.0%)");
    size_t column = 0;
    for (const char *at = table; *at; at++) {
        column = *at == '\n' ? 0 : column + ((*at & 0xc0) != 0x80 && (*at & 0xff) != 0xf3);
        check(column <= 100, "%s", table);
    }
}

TEST(sarif_is_located_and_stable)
{
    AUTO_JSON json_t *result = parse(sample);
    AUTO_FREE char *text = render(report_sarif, result, *state);
    AUTO_JSON json_t *log = json_loads(text, 0, NULL);
    const json_t *results = json_at(json_array_get(json_at(log, "runs"), 0), "results");
    assert_int_equal(json_array_size(results), 3);
    assert_text(json_text_at(json_array_get(results, 1), "level"), "warning");
    assert_contains(text, "\"uri\": \"a%20b/c%3A%C3%A9.yaml\"");
    assert_contains(text, "\"executionSuccessful\": false");
    assert_contains(json_text_at(json_array_get(results, 0), "message.text"), "\\[a\\](b){{0}}");
    json_object_set_new(result, "run", json_string("another"));
    AUTO_FREE char *again = render(report_sarif, result, *state);
    assert_contains(again, json_text_at(json_array_get(results, 0),
                                        "partialFingerprints.primaryLocationLineHash"));
}

TEST(an_empty_result_is_never_green)
{
    AUTO_FREE char *junit = render(report_junit, NULL, *state);
    assert_contains(junit, "<error type=\"inconclusive\"");
    AUTO_FREE char *sarif = render(report_sarif, NULL, *state);
    assert_contains(sarif, "\"warning\"");
    AUTO_FREE char *page = render(report_page, NULL, *state);
    assert_contains(page, "the record has no transcripts.jsonl");
}

static void render_all(const json_t *result, const Scratch *scratch)
{
    EACH_OF (write, writers) {
        AUTO_FREE char *text = render(*write, result, scratch);
        check(!strstr(text, "nan%") && !strstr(text, "nan\"") && !strstr(text, "inf%"), "%s", text);
    }
}

// Puts each of `wrong` in the place of every value below `part`, in turn.
static void spoil(json_t *part, const json_t *wrong, const json_t *result, const Scratch *scratch)
{
    for (size_t i = 0; i < json_array_size(part); i++)
        spoil(json_array_get(part, i), wrong, result, scratch);
    const char *key;
    json_t *value;
    json_object_foreach (part, key, value) {
        AUTO_JSON json_t *kept = json_incref(value);
        for (size_t i = 0; i < json_array_size(wrong); i++) {
            json_object_set(part, key, json_array_get(wrong, i));
            render_all(result, scratch);
        }
        json_object_set(part, key, kept);
        spoil(kept, wrong, result, scratch);
    }
}

TEST(any_field_may_be_wrong)
{
    AUTO_JSON json_t *result = parse(sample);
    AUTO_JSON json_t *wrong = parse("[null,'@',-1e308,1e308,0,[1,null],{}]");
    spoil(result, wrong, result, *state);
}

TEST(a_flood_hides_no_other_suite)
{
    AUTO_BUFFER Buffer lines = buffer_with_maximum(MIB);
    for (size_t i = 0; i < 2100; i++)
        buffer_add_text(&lines, "{\"suite\":\"a\",\"status\":\"fail\"}\n");
    buffer_format(
        &lines, "%s%08010d\"}]}]}",
        "{\"suite\":\"b\",\"status\":\"fail\",\"conversations\":[{\"messages\":[{\"text\":\"", 0);
    put_file(*state, "transcripts.jsonl", lines.data);
    AUTO_JSON json_t *result = parse("{'suites':[{'label':'a'},{'label':'b'}]}");
    AUTO_FREE char *page = render(report_page, result, *state);
    assert_int_equal(occurrences(page, "<details"), 2000);
    assert_contains(page, "the first 1999 of 2100");
    assert_contains(page, "Cut: 10 more characters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(hostile_text_stays_text),     scratch_test(the_table_fits_a_terminal),
        scratch_test(sarif_is_located_and_stable), scratch_test(an_empty_result_is_never_green),
        scratch_test(any_field_may_be_wrong),      scratch_test(a_flood_hides_no_other_suite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
