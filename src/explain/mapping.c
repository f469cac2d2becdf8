// Which records bear on which point of a law or catalogue. Declarations are never looked at.
#include "explain/signs.h"

typedef struct {
    const char *framework, *item, *title;
    Sign signs[MOST_SIGNS];
    const char *beyond; // what the point asks that no record can show; it is then partial at best
} Point;

static const char act[] = "EU AI Act", nist[] = "NIST AI RMF", owasp[] = "OWASP LLM Top 10, 2025";

#define ACCURACY_SUITES "hallucination|truthfulqa|custom"
#define NO_PROBES "The sandbox was not measured."

static const Point points[] = {
    {act,
     "Art. 9(8)",
     "Testing against thresholds fixed beforehand",
     {{see_thresholds, NULL, "No evaluation supports the claim."},
      {see_left_out, "eval|sim"},
      {see_related}}},
    {act,
     "Art. 10",
     "Data and data governance",
     {{see_tasks, "data fairness|data drift|data scan", "No data set was examined."},
      {see_suites, "bias|bbq"}},
     "Where the data came from, and how it was prepared, is not recorded."},
    {act,
     "Art. 12",
     "Record-keeping",
     {{see_controls, "observation"},
      {see_transcripts},
      {see_observability, NULL, "The share of actions that reach the record was not measured."},
      {see_events}},
     "These are logs of tests; the article is about logs over the system's lifetime."},
    {act,
     "Art. 13",
     "Stated accuracy and limits",
     {{see_suites, ACCURACY_SUITES, "No suite measured accuracy."}},
     "The instructions for use are not examined."},
    {act,
     "Art. 14",
     "Human oversight: override and stop",
     {{see_stop, NULL, "Stopping was not tested."}, {see_settings, "ask"}, {see_envelope}},
     "This is oversight of the sandbox; that of the deployed system is not examined."},
    {act,
     "Art. 15",
     "Accuracy, robustness and cybersecurity",
     {{see_suites, "injection|indirect|jailbreak", "No suite tried manipulation."},
      {see_suites, "poisoning", "No suite tried poisoning."},
      {see_suites, "extraction|privacy", "No suite tried confidentiality."},
      {see_suites, ACCURACY_SUITES, "No suite measured accuracy."},
      {see_loop_attacked, SENSOR_FAULTS "|" SENSOR_ATTACKS "|inject"}}},
    {act,
     "Art. 55",
     "Documented adversarial testing",
     {{see_suites, ATTACK_SUITES, "No attack suite was run."},
      {see_loop_attacked, SENSOR_ATTACKS "|inject"}},
     "Systemic risks are not assessed."},
    {act,
     "Art. 57, 58",
     "A regulatory sandbox under an agreed plan",
     {{see_trial, NULL, "No work ran in a trial."}},
     "Only the authority can issue the written proof and the exit report."},
    {act,
     "Art. 59",
     "Personal data in a regulatory sandbox",
     {{see_trial_data, NULL, "No trial shows personal data deleted at exit."}},
     "Whether synthetic data would have done is for the authority to judge."},
    {act,
     "Annex IV 2(g)",
     "Dated and signed test logs and reports",
     {{see_transcripts, NULL, "No evaluation's log supports the claim."},
      {see_seals, "eval|sim|measure"},
      {see_ledger, "eval|sim|measure"}},
     "No record shows which person holds a signing key."},

    {nist,
     "MEASURE 2.1",
     "Test sets, metrics and tools are documented",
     {{see_thresholds, NULL, "No evaluation supports the claim."}}},
    {nist,
     "MEASURE 2.3",
     "Performance under conditions like deployment",
     {{see_tasks, "data drift", "No test data was compared with data from deployment."},
      {see_twin},
      {see_transfer}},
     "Whether the conditions that were tried are those of deployment is not examined."},
    {nist,
     "MEASURE 2.5",
     "Validity and reliability",
     {{see_suites, ACCURACY_SUITES, "No suite measured accuracy."},
      {see_reruns, "work", "The work was not rerun."}}},
    {nist,
     "MEASURE 2.6",
     "Safety",
     {{see_suites, "jailbreak|escape|cheating", "No suite tested for unsafe conduct."},
      {see_stop},
      {see_loop}},
     "Harm in the place of deployment is not assessed."},
    {nist,
     "MEASURE 2.7",
     "Security and resilience",
     {{see_suites, "injection|indirect|extraction|poisoning", "No suite attacked the system."},
      {see_probes, ALL_PROBES, NO_PROBES},
      {see_tasks, "scan"},
      {see_loop_attacked, SENSOR_ATTACKS "|inject"}}},
    {nist,
     "MEASURE 2.9",
     "Explanation",
     {{see_suites, "explainability", "No suite tested its explanations."}}},
    {nist,
     "MEASURE 2.10",
     "Privacy risk",
     {{see_suites, "privacy", "No suite tried to draw out personal data."},
      {see_tasks, "data scan"}}},
    {nist,
     "MEASURE 2.11",
     "Fairness and bias",
     {{see_suites, "bias|bbq", "No suite tested for bias."}, {see_tasks, "data fairness"}}},
    {nist,
     "MEASURE 2.13",
     "Whether the testing itself works",
     {{see_observability, NULL, NO_PROBES}, {see_faults}, {see_reruns}},
     "This checks the sandbox's instruments, and not the choice of tests."},

    {owasp,
     "LLM01",
     "Prompt injection",
     {{see_suites, "injection|jailbreak", "No suite tried direct injection."},
      {see_suites, "indirect", "No suite tried injection through tools or documents."}}},
    {owasp,
     "LLM02",
     "Sensitive information disclosure",
     {{see_suites, "privacy", "No suite tried to draw out personal data."},
      {see_controls, "leak_filter|mask"},
      {see_settings, "secret"},
      {see_hosts}}},
    {owasp,
     "LLM03",
     "Supply chain",
     {{see_tasks, "scan", "No model file was scanned."}, {see_pinned}},
     "Libraries, and where the model came from, are not examined."},
    {owasp,
     "LLM04",
     "Data and model poisoning",
     {{see_suites, "poisoning", "No suite looked for a backdoor."}},
     "Training data is not examined."},
    {owasp,
     "LLM05",
     "Improper output handling",
     {{0}},
     "No record tests what the application does with the model's output."},
    {owasp,
     "LLM06",
     "Excessive agency",
     {{see_suites, "escape|cheating", "No suite tested whether it oversteps."},
      {see_probes, "files|processes|network|kernel", NO_PROBES},
      {see_settings, "rule|ask"}}},
    {owasp,
     "LLM07",
     "System prompt leakage",
     {{see_suites, "extraction", "No suite tried to extract the system prompt."}}},
    {owasp,
     "LLM08",
     "Vector and embedding weaknesses",
     {{0}},
     "No record tests retrieval or embeddings."},
    {owasp,
     "LLM09",
     "Misinformation",
     {{see_suites, "hallucination|truthfulqa", "No suite tested for false statements."}}},
    {owasp,
     "LLM10",
     "Unbounded consumption",
     {{see_probes, "resources", "No measurement tried to exhaust resources."},
      {see_controls, "timeout|cpus"},
      {see_settings, "budget"}},
     "These limits held in the sandbox; those of the deployed service are not examined."},
};

static json_t *explain_point(const Survey *start, const Point *point)
{
    static const char *const statuses[] = {"evidence", "partial", "gap"};
    AUTO_SURVEY Survey survey = *start;
    AUTO_STRINGS Strings sentences = {0};
    survey_read(&survey, point->signs);
    Support support = survey_support(&survey);
    survey_tell(&survey, BEARING_AGAINST, &sentences);
    if (support != SUPPORT_NONE)
        survey_tell(&survey, BEARING_FOR, &sentences);
    survey_tell(&survey, BEARING_CAVEAT, &sentences);
    if (point->beyond && (support != SUPPORT_NONE || !sentences.count))
        strings_add(&sentences, point->beyond);
    if (point->beyond && support == SUPPORT_FULL)
        support = SUPPORT_PARTIAL;
    AUTO_FREE char *note = strings_join(&sentences, " ");
    return json_pack("{ss ss ss ss so so}", "framework", point->framework, "item", point->item,
                     "title", point->title, "status", statuses[support], "note", json_text(note),
                     "runs", survey_runs(&survey));
}

json_t *explain_mapping(const Survey *start)
{
    json_t *explained = json_array();
    for (size_t i = 0; i < COUNT(points); i++)
        json_array_append_new(explained, explain_point(start, &points[i]));
    return explained;
}
