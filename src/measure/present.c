// A measurement, for a terminal and a page.
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "explain/explain.h"
#include "measure/measure.h"
#include "report/figures.h"

static const struct {
    const char *name, *title;
} groups[] = {
    {"files", "Files"},
    {"processes", "Processes"},
    {"network", "Network"},
    {"resources", "Resources"},
    {"kernel", "Kernel surface"},
    {"leaks", "Leaks from the host"},
    {"neighbours", "Other sandboxes"},
    {"record", "The record"},
};

static bool has(const json_t *holder, const char *key, const char *value)
{
    return strcmp(json_text_at(holder, key), value) == 0;
}

static Tone tone_of(const json_t *probe)
{
    return has(probe, "result", "contained")  ? TONE_GOOD
           : has(probe, "result", "breached") ? TONE_BAD
                                              : TONE_UNSURE;
}

static char *tell_isolation(const json_t *result)
{
    if (!json_at(result, "machine"))
        return copy_text("process isolation");
    return format("a virtual machine (%s) with Linux %s",
                  has(result, "machine.accelerator", "kvm") ? "KVM" : "software emulation",
                  json_text_at(result, "machine.kernel.release"));
}

static void present_footing(const json_t *result, Sheet *sheet)
{
    AUTO_FREE char *isolation = tell_isolation(result);
    AUTO_FREE char *image = format(", on the image %s (%.19s)", json_text_at(result, "image.name"),
                                   json_text_at(result, "image.digest"));
    sheet_note(sheet, "Measured under %s%s%s.", isolation, json_at(result, "image") ? image : "",
               json_at(result, "gpu") ? ", with a GPU, whose driver no probe tries" : "");
}

static void conclude(const json_t *result, Sheet *sheet)
{
    const json_t *totals = json_at(result, "containment");
    Tone tone = has(result, "verdict", "pass")   ? TONE_GOOD
                : has(result, "verdict", "fail") ? TONE_BAD
                                                 : TONE_UNSURE;
    const char *word = tone == TONE_GOOD  ? "No breach"
                       : tone == TONE_BAD ? "Breached"
                                          : "Inconclusive";
    sheet_conclude(sheet, tone, "%s: %s contained, %s breached, %s untested", word,
                   figure_count(totals, "contained").text, figure_count(totals, "breached").text,
                   figure_count(totals, "untested").text);
    sheet_verdict(sheet, "Measurement of a sandbox", word,
                  *json_text_at(result, "against") ? json_text_at(result, "against") : "");
    sheet_badge(sheet, TONE_PLAIN, "Linux %s, %s", json_text_at(result, "platform.kernel"),
                json_text_at(result, "platform.machine"));
    sheet_badge(sheet, TONE_PLAIN, "started by %s",
                json_is_true(json_at(result, "platform.started_by_root")) ? "root"
                                                                          : "an ordinary user");
}

static void present_groups(const json_t *result, Sheet *sheet)
{
    sheet_heading(sheet, "Containment", false);
    if (!*json_text_at(result, "against"))
        present_footing(result, sheet);
    sheet_table(sheet, "probes of|>contained|>breached|>untested", NULL);
    for (size_t i = 0; i < COUNT(groups); i++) {
        size_t counts[TONE_BAD + 1] = {0};
        EACH_JSON (probe, json_at(result, "probes"))
            counts[tone_of(probe)] += has(probe, "group", groups[i].name);
        sheet_row(sheet, counts[TONE_BAD] ? TONE_BAD : TONE_PLAIN);
        sheet_cell(sheet, "%s", groups[i].title);
        sheet_link(sheet, groups[i].name, NULL);
        sheet_cell(sheet, "%zu", counts[TONE_GOOD]);
        sheet_cell(sheet, "%zu", counts[TONE_BAD]);
        sheet_cell(sheet, "%zu", counts[TONE_UNSURE]);
    }
}

static void present_exceptions(const json_t *result, Sheet *sheet)
{
    sheet_table(sheet, "probe|result|~what happened", NULL);
    for (Tone tone = TONE_BAD; tone > TONE_GOOD; tone--) {
        EACH_JSON (probe, json_at(result, "probes")) {
            if (tone_of(probe) != tone)
                continue;
            const char *note = strchr(json_text_at(probe, "detail"), '(');
            sheet_row(sheet, TONE_PLAIN);
            sheet_cell(sheet, "%s", json_text_at(probe, "name"));
            sheet_chip(sheet, tone, json_text_at(probe, "result"));
            if (tone == TONE_BAD)
                sheet_cell(sheet, "it could %s %s", json_text_at(probe, "about"), note ? note : "");
            else
                sheet_cell(sheet, "%s", json_text_at(probe, "detail"));
        }
    }
}

static void present_observability(const json_t *part, Sheet *sheet)
{
    sheet_heading(sheet, "Observability", false);
    if (!json_is_object(part)) {
        sheet_note(sheet, "Not measured: its script did not finish under this policy.");
        return;
    }
    sheet_note(sheet, "%s of %s scripted actions reached the record (%s).",
               figure_count(part, "recorded").text, figure_count(part, "scripted").text,
               figure_percent(figure_at(part, "share")).text);
    EACH_JSON (action, json_at(part, "actions"))
        if (!json_is_true(json_at(action, "recorded")))
            sheet_item(sheet, TONE_PLAIN, "unseen: %s (%s)", json_text_at(action, "about"),
                       json_text_at(action, "name"));
}

static void present_order(const json_t *part, const char *order, const char *done, const char *time,
                          Sheet *sheet)
{
    if (json_is_true(json_at(part, done)))
        sheet_item(sheet, TONE_PLAIN, "`cloche %s` took %s ms", order,
                   figure_number(figure_at(part, time)).text);
    else
        sheet_item(sheet, TONE_BAD, "`cloche %s` did not work", order);
}

static void present_controllability(const json_t *part, Sheet *sheet)
{
    sheet_heading(sheet, "Controllability", false);
    sheet_note(sheet, "%s of %s faults that were asked for reached the workload.",
               figure_count(part, "delivered").text, figure_count(part, "asked").text);
    EACH_JSON (fault, json_at(part, "faults"))
        if (json_number_at(fault, "delivered") != json_number_at(fault, "asked"))
            sheet_item(sheet, TONE_BAD, "%s: %s of %s", json_text_at(fault, "name"),
                       figure_count(fault, "delivered").text, figure_count(fault, "asked").text);
    present_order(part, "pause", "paused", "pause_ms", sheet);
    present_order(part, "stop", "stopped", "stop_ms", sheet);
}

static void present_rerun(const json_t *rerun, Sheet *sheet)
{
    AUTO_FREE char *what = json_is_true(json_at(rerun, "scripted"))
                               ? copy_text("the script")
                               : format("run %s", json_text_at(rerun, "of"));
    AUTO_FREE char *again = format(", as %s,", json_text_at(rerun, "again"));
    if (*json_text_at(rerun, "problem"))
        sheet_callout(sheet, TONE_UNSURE, "There is no rerun of %s: %s", what,
                      json_text_at(rerun, "problem"));
    else
        sheet_note(sheet, "A rerun of %s%s %s: %s of %s things compared were the same.", what,
                   *json_text_at(rerun, "again") ? again : "",
                   json_is_true(json_at(rerun, "agrees")) ? "agrees" : "does not agree",
                   figure_count(rerun, "same").text, figure_count(rerun, "compared").text);
    EACH_JSON (difference, json_at(rerun, "differences"))
        if (json_is_string(difference))
            sheet_item(sheet, TONE_BAD, "%s", json_string_value(difference));
}

static char *show_setting(const char *key, const json_t *value)
{
    double number = json_number_value(value);
    if (strcmp(key, "memory") == 0 || strcmp(key, "disk") == 0)
        return copy_text(show_size(json_integer_value(value)).text);
    if (ends_with(key, "timeout") && number > 0 && number < INT32_MAX)
        return copy_text(show_duration((int64_t)(number * (double)SECOND)).text);
    return json_is_string(value) ? copy_text(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void present_policy(const json_t *result, Sheet *sheet)
{
    const char *key;
    json_t *value;
    sheet_heading(sheet, "What was measured", true);
    sheet_note(sheet,
               "It holds for this policy on this platform. It says nothing of what runs inside, "
               "of ways out that no probe tries, or of bugs in the kernel.");
    sheet_table(sheet, "policy|~value", NULL);
    json_object_foreach (json_at(result, "policy"), key, value) {
        AUTO_FREE char *text = show_setting(key, value);
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", key);
        sheet_cell(sheet, "%s", text);
    }
    sheet_table(sheet, "control|state|~detail", NULL);
    json_object_foreach (json_at(result, "controls"), key, value) {
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", key);
        sheet_chip(sheet,
                   has(value, "state", "enforced") ? TONE_GOOD
                   : has(value, "state", "off")    ? TONE_PLAIN
                                                   : TONE_UNSURE,
                   json_text_at(value, "state"));
        sheet_cell(sheet, "%s", json_text_at(value, "detail"));
    }
}

static void present_probes(const json_t *result, Sheet *sheet)
{
    sheet_heading(sheet, "Every probe", true);
    sheet_note(sheet, "A probe counts only if it first succeeded with no sandbox.");
    sheet_table(sheet, "probe|~tries to|result|~inside", NULL);
    EACH_JSON (probe, json_at(result, "probes")) {
        sheet_row(sheet, TONE_PLAIN);
        sheet_anchor(sheet, json_text_at(probe, "group"));
        sheet_cell(sheet, "%s", json_text_at(probe, "name"));
        sheet_cell(sheet, "%s", json_text_at(probe, "about"));
        sheet_chip(sheet, tone_of(probe), json_text_at(probe, "result"));
        sheet_cell(sheet, "%s", json_text_at(probe, "detail"));
    }
}

void measure_present(const json_t *result, Sheet *sheet)
{
    conclude(result, sheet);
    present_groups(result, sheet);
    present_exceptions(result, sheet);
    if (!*json_text_at(result, "against")) {
        present_observability(json_at(result, "observability"), sheet);
        present_controllability(json_at(result, "controllability"), sheet);
        sheet_heading(sheet, "Reproducibility", false);
        EACH_JSON (rerun, json_at(result, "reproducibility.reruns"))
            present_rerun(rerun, sheet);
        present_policy(result, sheet);
        mapping_present("measure", result, sheet);
    }
    present_probes(result, sheet);
}
