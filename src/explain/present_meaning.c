// What a claim means: its boundary, archetypes and threats, and its place in law and catalogues.
#include <string.h>

#include "explain/present.h"

void present_boundary(const json_t *result, Sheet *sheet)
{
    static const Term parts[] = {{"system", "The system under test"},
                                 {"environment", "Its environment"},
                                 {"boundary", "The boundary around it"},
                                 {"variables", "What the tester varied"},
                                 {"monitors", "The monitors"},
                                 {"interventions", "The ways to step in"},
                                 {"artifacts", "What was kept"},
                                 {"residual_risk", "The risk left over"},
                                 {NULL, "Other facts"}};
    sheet_heading(sheet, "What was tested, and how", true);
    sheet_note(
        sheet,
        "The evidence covers what lies inside this boundary, and no more. A protection is listed "
        "only for the records that show it was on.");
    EACH_JSON (part, json_at(result, "boundary")) {
        sheet_subheading(sheet, "%s", term_of(parts, json_text_at(part, "name"))->shown);
        if (!json_array_size(json_at(part, "facts")))
            sheet_note(sheet, "No record shows any.");
        EACH_JSON (fact, json_at(part, "facts")) {
            sheet_item(sheet, TONE_PLAIN, "%s", json_text_at(fact, "text"));
            if (json_is_true(json_at(fact, "declared")))
                sheet_tag(sheet, "declared");
            link_runs(sheet, result, json_at(fact, "runs"));
        }
    }
}

void present_archetypes(const json_t *result, Sheet *sheet)
{
    sheet_heading(sheet, "How it could mislead", true);
    sheet_note(sheet, json_array_size(json_at(result, "archetypes"))
                          ? "Each kind of sandbox, or archetype, invites its own mistake."
                          : "Neither the records nor the claim name a kind of sandbox, or "
                            "archetype.");
    sheet_table(sheet, "archetype|~how it misleads|~why it applies", NULL);
    EACH_JSON (archetype, json_at(result, "archetypes")) {
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(archetype, "name"));
        if (strcmp(json_text_at(archetype, "basis"), "measured") != 0)
            sheet_tag(sheet, "declared");
        sheet_cell(sheet, "%s", json_text_at(archetype, "misleads"));
        sheet_cell(sheet, "%s", json_text_at(archetype, "why"));
    }
}

static void put_threat(Sheet *sheet, const json_t *result, const json_t *threat)
{
    static const Term statuses[] = {{"controlled", "controlled", TONE_GOOD},
                                    {"partial", "partial", TONE_UNSURE},
                                    {NULL, "open", TONE_BAD}};
    const json_t *controls = json_at(threat, "controls");
    sheet_row(sheet, TONE_PLAIN);
    sheet_cell(sheet, "%s. %s", json_text_at(threat, "id"), json_text_at(threat, "name"));
    put_term(sheet, statuses, json_text_at(threat, "status"));
    sheet_cell(sheet, "%s", json_array_size(controls) ? "" : "None.");
    EACH_JSON (control, controls) {
        sheet_point(sheet, json_text_at(control, "text"));
        link_runs(sheet, result, json_at(control, "runs"));
    }
    sheet_cell(sheet, "%s", json_text_at(threat, "residual"));
}

void present_threats(const json_t *result, Sheet *sheet)
{
    sheet_heading(sheet, "Threats", true);
    sheet_note(sheet, "Ten ways in which a sandbox or its results can go wrong. “Controlled” means "
                      "that the expected controls were on and their tests passed; some risk is "
                      "always left. “Open” means that none was on, or that a test failed.");
    sheet_table(sheet, "~threat|status|~controls that were on|~risk left over", NULL);
    EACH_JSON (threat, json_at(result, "threats"))
        put_threat(sheet, result, threat);
}

static const Term coverage[] = {{"evidence", "evidence", TONE_GOOD},
                                {"partial", "partial", TONE_UNSURE},
                                {NULL, "gap", TONE_BAD}};

static bool is_under(const json_t *point, const char *framework)
{
    return strcmp(json_text_at(point, "framework"), framework) == 0;
}

static void present_framework(const json_t *result, const json_t *mapping, const char *framework,
                              Sheet *sheet)
{
    AUTO_STRINGS Strings untouched = {0};
    sheet_table(sheet, "~point|status|~what the records show", NULL);
    EACH_JSON (point, mapping) {
        if (!is_under(point, framework))
            continue;
        if (!result && !json_array_size(json_at(point, "runs"))) {
            strings_add(&untouched, json_text_at(point, "item"));
            continue;
        }
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(point, "item"));
        sheet_aside(sheet, "%s", json_text_at(point, "title"));
        put_term(sheet, coverage, json_text_at(point, "status"));
        sheet_cell(sheet, "%s", json_text_at(point, "note"));
        link_runs(sheet, result, result ? json_at(point, "runs") : NULL);
    }
    AUTO_FREE char *names = strings_join(&untouched, "; ");
    if (*names)
        sheet_note(sheet, "Gaps, on which this record has no bearing: %s.", names);
}

void present_mapping(const json_t *result, const json_t *mapping, Sheet *sheet)
{
    AUTO_STRINGS Strings frameworks = {0};
    sheet_note(sheet, "A guide to where the records bear on selected points. “Evidence” means that "
                      "there are passing tests to review, and not that the point is met or that it "
                      "applies. A “gap” has no supporting record, or a test that failed. "
                      "Declarations never count here.");
    EACH_JSON (first, mapping) {
        const char *framework = json_text_at(first, "framework");
        size_t points = 0, gaps = 0;
        if (strings_has(&frameworks, framework))
            continue;
        strings_add(&frameworks, framework);
        EACH_JSON (point, mapping) {
            points += is_under(point, framework);
            gaps += is_under(point, framework) &&
                    !term_of(coverage, json_text_at(point, "status"))->word;
        }
        sheet_subheading(sheet, "%s: %s in %s", framework, count_of(gaps, "gap").text,
                         count_of(points, "point").text);
        present_framework(result, mapping, framework, sheet);
    }
}
