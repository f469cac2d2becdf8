// The eight parts that describe a sandbox, and the archetypes that it combines.
#include <stdlib.h>

#include "explain/signs.h"

typedef struct {
    const char *name;
    Sign signs[MOST_SIGNS];
    const char *context, *lead; // what the claim's file says under this key, and how it is put
} Part;

static const Part parts[] = {
    {"system", {{see_system}, {see_pinned}}},
    {"environment",
     {{see_platform},
      {see_settings, "mock|replay"},
      {see_agent, "tools"},
      {see_agent, "shell"},
      {see_simulation, "plant"},
      {see_real_data}},
     "deployment",
     "Meant for deployment in"},
    {"boundary",
     {{see_controls, ALL_ISOLATION "|host_sockets|workspace|hide|limits|cpus|gate|address_check|"
                                   "leak_filter|air_gap|confined_reader|mask|image_root"},
      {see_settings, "secret|rule|budget"}}},
    {"variables",
     {{see_cases},
      {see_attacks},
      {see_settings, "fault"},
      {see_faults},
      {see_simulation, "faults"}}},
    {"monitors",
     {{see_controls, "observation|watch|decoy"},
      {see_settings, "record-net"},
      {see_transcripts},
      {see_requirements},
      {see_observability}}},
    {"interventions",
     {{see_controls, "timeout|tripwire"},
      {see_settings, "when|ask"},
      {see_interventions},
      {see_envelope},
      {see_stop},
      {see_trial}}},
    {"artifacts", {{see_seals}, {see_ledger}, {see_thresholds}, {see_reruns}}},
};

static const Sign further_risks[MOST_SIGNS] = {
    {see_suites},
    {see_loop},
    {see_twin},
    {see_transfer},
    {see_tasks, "scan|data scan|data fairness|data drift"},
    {see_probes, ALL_PROBES, "The sandbox itself was not measured."},
    {see_uncontained},
    {see_openings, "allow|preset|host-port|publish|ro|rw"},
    {see_hosts},
    {see_alarms},
    {see_events},
    {see_left_out},
    {see_related},
    {see_waivers},
};

static void add_fact(json_t *facts, char *text, bool is_declared)
{
    json_array_append_new(
        facts, json_pack("{so s[] sb}", "text", json_text(text), "runs", "declared", is_declared));
    free(text);
}

static Strings declared_texts(const json_t *claim, const char *key)
{
    const json_t *value = json_object_get(json_at(claim, "context"), key);
    Strings texts = json_to_texts(value);
    if (json_string_length(value))
        strings_add(&texts, json_string_value(value));
    return texts;
}

static void add_declared(json_t *facts, const json_t *claim, const char *key, const char *lead)
{
    AUTO_STRINGS Strings texts = declared_texts(claim, key);
    EACH (text, &texts)
        add_fact(facts, format("%s: %s", lead, *text), true);
}

static json_t *facts_of(const Survey *survey, Bearing worst, Bearing best)
{
    json_t *facts = json_array();
    for (int bearing = worst; bearing >= (int)best; bearing--)
        survey_list(survey, (Bearing)bearing, facts);
    EACH_JSON (fact, facts)
        json_object_set_new((json_t *)fact, "declared", json_false());
    return facts;
}

// Whatever weakens any other part belongs here.
static json_t *residual_risks(const Survey *start)
{
    AUTO_SURVEY Survey survey = *start;
    survey_read(&survey, further_risks);
    for (size_t i = 0; i < COUNT(parts); i++)
        survey_read(&survey, parts[i].signs);
    json_t *facts = facts_of(&survey, BEARING_AGAINST, BEARING_CAVEAT);
    add_fact(facts, copy_text("Results hold for the cases that were tried, and for no others."),
             false);
    add_declared(facts, start->claim, "assumptions", "Assumed");
    return facts;
}

json_t *explain_boundary(const Survey *start)
{
    json_t *boundary = json_array();
    for (const Part *part = parts; part < parts + COUNT(parts); part++) {
        AUTO_SURVEY Survey survey = {start->claim, start->exhibits, .describes = true};
        survey_read(&survey, part->signs);
        json_t *facts = facts_of(&survey, BEARING_FOR, BEARING_FOR);
        if (part->context)
            add_declared(facts, start->claim, part->context, part->lead);
        json_array_append_new(boundary, json_pack("{ss so}", "name", part->name, "facts", facts));
    }
    json_array_append_new(
        boundary, json_pack("{ss so}", "name", "residual_risk", "facts", residual_risks(start)));
    return boundary;
}

typedef struct {
    const char *name;
    const char *misleads;
    Sign signs[MOST_SIGNS];
} Archetype;

static const Archetype archetypes[] = {
    {"simulation",
     "Transfer is assumed: what held in the stand-in is taken to hold in the real world.",
     {{see_settings, "mock|replay|fault"}, {see_agent, "tools"}, {see_simulation, "plant"}}},
    {"digital-twin",
     "The live link is over-trusted: the twin is believed after it has drifted.",
     {{see_real_data}}},
    {"adversarial",
     "The attacker is too weak: fixed attacks say little of one who adapts.",
     {{see_attacks}}},
    {"regulatory",
     "Taking part is read as proof: a trial is supervision, and no approval.",
     {{see_trial}}},
    {"agent",
     "Real authority and consequences are left out: no real account or person was at stake.",
     {{see_agent, "tools"}, {see_agent, "shell"}}},
};

static bool is_declared(const json_t *claim, const char *name)
{
    AUTO_STRINGS Strings names = declared_texts(claim, "archetypes");
    return strings_has(&names, name);
}

json_t *explain_archetypes(const Survey *start)
{
    json_t *found = json_array();
    for (const Archetype *each = archetypes; each < archetypes + COUNT(archetypes); each++) {
        AUTO_SURVEY Survey survey = {start->claim, start->exhibits, .describes = true};
        AUTO_STRINGS Strings sentences = {0};
        survey_read(&survey, each->signs);
        survey_tell(&survey, BEARING_FOR, &sentences);
        if (!survey.supports && !is_declared(start->claim, each->name))
            continue;
        if (!survey.supports)
            strings_add(&sentences, "The claim says so; no record shows it.");
        AUTO_FREE char *why = strings_join(&sentences, " ");
        json_array_append_new(found, json_pack("{ss ss so ss}", "name", each->name, "basis",
                                               survey.supports ? "measured" : "declared", "why",
                                               json_text(why), "misleads", each->misleads));
    }
    return found;
}
