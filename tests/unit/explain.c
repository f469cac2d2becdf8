// Threats, the mapping and the boundary follow the evidence.
#include "explain_support.h"

#define RUN(controls, more)                                                                        \
    "{'id':'run','kind':'run','summary':{'controls':{" ISOLATION "," controls "}" more "}}"
#define SOUND_RUN RUN("'landlock':" ON, "")
#define EVAL(name, verdict, more)                                                                  \
    "{'id':'eval','kind':'eval'" more ",'summary':{'plan':{'suites':[{'name':'" name "'}]}},"      \
    "'result':{'suites':[{'name':'" name "','verdict':'" verdict "','cases':9,'failed':0}]}}"
#define MEASURE(probes, more)                                                                      \
    "{'id':'measure','kind':'measure'" more ",'result':{'probes':[" probes "]}}"
#define PROBE(group, result) "{'name':'" group "-probe','group':'" group "','result':'" result "'}"
#define TRIAL(runs, result)                                                                        \
    "{'id':'trial','kind':'trial report','result':{" result "},"                                   \
    "'dossier':{'name':'t','overseer':'k','status':'closed','runs':[" runs "]}}"
#define UNUSABLE ",'standing':0"
#define SET_ASIDE ",'standing':1"
#define CONTRARY ",'standing':2"

typedef struct {
    const char *item, *status, *says;
    const char *records;
    const char *claim;
} Case;

static json_t *explained(const char *claim, const char *records)
{
    AUTO_FREE char *list = format("[%s]", records);
    AUTO_JSON json_t *parsed = parse(list);
    json_t *result = parse(claim ? claim : "{}");
    explain_with(result, parsed);
    return result;
}

static const json_t *find(const json_t *list, const char *key, const char *name)
{
    EACH_JSON (entry, list)
        if (strcmp(json_text_at(entry, key), name) == 0)
            return entry;
    return NULL;
}

static void check_case(const Case *each, const char *list, const char *key)
{
    AUTO_JSON json_t *result = explained(each->claim, each->records);
    const json_t *entry = find(json_at(result, list), key, each->item);
    AUTO_FREE char *text = json_dumps(entry, 0);
    check(same_text(json_text_at(entry, "status"), each->status) && strstr(text, each->says),
          "wanted %s and '%s' from %s\ngot %s", each->status, each->says, each->records, text);
}

TEST(threats_follow_the_evidence)
{
    static const Case cases[] = {
        {"T1", "open", "No record shows a sandbox", ""},
        {"T1", "partial", "No measurement", SOUND_RUN},
        {"T1", "controlled", "host's kernel",
         SOUND_RUN "," MEASURE(PROBE("files", "contained"), "")},
        {"T1", "controlled", "kernel of its own under KVM",
         RUN("'virtual_machine':" ON, "") "," MEASURE(PROBE("files", "contained"), "")},
        {"T1", "controlled", "host's kernel",
         RUN("'virtual_machine':{'state':'weaker'}", "") "," MEASURE(PROBE("files", "contained"),
                                                                     "")},
        {"T1", "partial", "GPU's driver was weaker",
         RUN("'gpu':{'state':'weaker'}", "") "," MEASURE(PROBE("files", "contained"), "")},
        {"T1", "partial", "Landlock was off",
         RUN("'landlock':{'state':'off'}", "") "," MEASURE(PROBE("files", "contained"), "")},
        {"T1", "partial", "could not be tried: kernel-probe",
         SOUND_RUN "," MEASURE(PROBE("files", "contained") "," PROBE("kernel", "untested"), "")},
        {"T1", "open", "Breached: files-probe",
         SOUND_RUN "," MEASURE(PROBE("files", "breached"), CONTRARY)},
        {"T1", "partial", "No measurement",
         SOUND_RUN "," MEASURE(PROBE("files", "contained"), SET_ASIDE)},
        {"T1", "partial", "was not measured",
         SOUND_RUN "," MEASURE(PROBE("files", "contained"), ""),
         "{'evidence':[{'run':'run','policy':'a','platform':'p'},"
         "{'kind':'measure','standing':'supporting','policy':'b','platform':'p'}]}"},
        {"T10", "partial", "rests on unchecked", "", "{'rests_on_declarations':true}"},
        {"T2", "partial", "a.test was not inspected",
         RUN("'gate':" ON, ",'network':{'hosts':[{'host':'a.test','connections':1}]}")},
        {"T2", "open", "(a proxy)",
         RUN("'address_check':{'state':'weaker','detail':'a proxy'}", "")},
        {"T4", "partial", "outside witness", SOUND_RUN},
        {"T4", "open", "leaves out 1 run", SOUND_RUN, "{'left_out':[{'verdict':'unsealed'}]}"},
        {"T4", "open", "failed its check", SOUND_RUN, "{'ledger':{'problem':'cut'}}"},
        {"T4", "partial", "outside the trial", SOUND_RUN "," TRIAL("'other'", "")},
        {"T5", "partial", "hidden code passed", "{'id':'s','kind':'scan','verdict':'pass'}"},
        {"T8", "controlled", "from seed", EVAL("cheating", "pass", "")},
        {"T8", "open", "trained on public", EVAL("bbq", "pass", "")},
        {"T9", "partial", "leak filter was set", RUN("'leak_filter':" ON, "")},
        {"T9", "open", "\"controls\": []", RUN("'leak_filter':{'state':'off'}", "")},
        {"T9", "open", "\"controls\": []", RUN("'hide':{}", ",'policy':{'secret':['A@b']}")},
        {"T10", "open", "own wording", SOUND_RUN, "{'claim':'It is Certified'}"},
    };
    EACH_OF (each, cases)
        check_case(each, "threats", "id");
}

TEST(the_mapping_follows_the_evidence)
{
    static const Case cases[] = {
        {"LLM07", "evidence", "0 of 9", EVAL("extraction", "pass", "")},
        {"LLM07", "gap", "suite failed", EVAL("extraction", "fail", CONTRARY)},
        {"LLM07", "gap", "suite failed",
         EVAL("extraction", "pass", "") "," EVAL("extraction", "fail", CONTRARY)},
        {"LLM07", "gap", "inconclusive", EVAL("extraction", "inconclusive", CONTRARY)},
        {"LLM07", "gap", "does not count", EVAL("extraction", "pass", CONTRARY)},
        {"LLM07", "gap", "\"runs\": []", EVAL("extraction", "pass", UNUSABLE)},
        {"LLM07", "gap", "\"runs\": []", EVAL("extraction", "pass", SET_ASIDE)},
        {"LLM07", "gap", "No suite", EVAL("injection", "pass", "")},
        {"LLM07", "partial", "leaves out", EVAL("extraction", "pass", ""),
         "{'left_out':[{'verdict':'fail','like':'eval'}]}"},
        {"LLM01", "partial", "through tools", EVAL("injection", "pass", "")},
        {"LLM01", "evidence", "", EVAL("injection", "pass", "") "," EVAL("indirect", "pass", "")},
        {"Art. 9(8)", "gap", "No evaluation", SOUND_RUN},
        {"Annex IV 2(g)", "gap", "No evaluation", SOUND_RUN},
        {"LLM04", "partial", "Training data", EVAL("poisoning", "pass", "")},
        {"MEASURE 2.11", "gap", "no limit", "{'id':'f','kind':'data fairness','verdict':'pass'}"},
        {"Art. 14", "gap", "ran on",
         "{'id':'m','kind':'measure','result':{'controllability':{'stopped':false}}}"},
        {"Art. 57, 58", "partial", "Only the authority", TRIAL("'run'", "")},
        {"Art. 57, 58", "partial", "bias evaluation is not met",
         TRIAL("'run'", "'evaluations':[{'suite':'bias','met':false}]")},
        {"Art. 57, 58", "gap", "No work ran", TRIAL("", "")},
        {"Art. 59", "partial", "was deleted", TRIAL("", "'deletion':[{}]")},
        {"Art. 59", "gap", "not deleted", TRIAL("", "'deletion':[{}],'remaining':[{'what':'b'}]")},
    };
    EACH_OF (each, cases)
        check_case(each, "mapping", "item");
}

TEST(declarations_are_never_evidence)
{
    AUTO_JSON json_t *result = explained(
        "{'grade':'strong','dimensions':[{'name':'injection','grade':'strong','basis':'declared'}],"
        "'context':{'archetypes':['digital-twin'],'assumptions':['dry'],'deployment':'roads'}}",
        "");
    EACH_JSON (point, json_at(result, "mapping"))
        check(same_text(json_text_at(point, "status"), "gap") && *json_text_at(point, "note"), "%s",
              json_text_at(point, "item"));
    assert_int_equal(json_array_size(json_at(result, "threats")), 10);
    EACH_JSON (threat, json_at(result, "threats"))
        assert_text(json_text_at(threat, "status"), threat_at == 9 ? "partial" : "open");
    const json_t *parts = json_at(result, "boundary");
    const json_t *risks = json_at(find(parts, "name", "residual_risk"), "facts");
    assert_int_equal(json_array_size(parts), 8);
    assert_true(json_is_true(json_at(find(risks, "text", "Assumed: dry"), "declared")));
    assert_int_equal(json_array_size(json_at(result, "archetypes")), 1);
    assert_text(json_text_at(json_array_get(json_at(result, "archetypes"), 0), "basis"),
                "declared");
}

TEST(a_control_is_credited_only_to_the_runs_that_had_it)
{
    AUTO_JSON json_t *result = explained(
        NULL, SOUND_RUN ",{'id':'bare','kind':'run','summary':{'controls':{'landlock':{}}}}");
    const json_t *parts = json_at(result, "boundary");
    const json_t *on = find(json_at(find(parts, "name", "boundary"), "facts"), "text",
                            "Landlock put a second fence around its files.");
    const json_t *off =
        find(json_at(find(parts, "name", "residual_risk"), "facts"), "text", "Landlock was off.");
    AUTO_JSON json_t *had = parse("['run']"), *lacked = parse("['bare']");
    assert_true(json_equal(json_at(on, "runs"), had) && json_equal(json_at(off, "runs"), lacked));
}

TEST(archetypes_are_read_from_the_records)
{
    AUTO_JSON json_t *result = explained(
        NULL, RUN("'gate':" ON, ",'policy':{'mock':[{}]}") "," EVAL("jailbreak", "pass", ""));
    const json_t *found = json_at(result, "archetypes");
    assert_int_equal(json_array_size(found), 2);
    assert_text(json_text_at(find(found, "name", "simulation"), "basis"), "measured");
    assert_contains(json_text_at(find(found, "name", "adversarial"), "why"), "jailbreak");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threats_follow_the_evidence),
        cmocka_unit_test(the_mapping_follows_the_evidence),
        cmocka_unit_test(declarations_are_never_evidence),
        cmocka_unit_test(a_control_is_credited_only_to_the_runs_that_had_it),
        cmocka_unit_test(archetypes_are_read_from_the_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
