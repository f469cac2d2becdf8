// Lays out the result of `cloche scan`.
#include <string.h>

#include "base/text.h"
#include "data/model_scan.h"
#include "report/figures.h"

enum {
    FINDINGS_SHOWN = 5,
    TENSORS_SHOWN = 10,
};

static Tone tone_of(const char *verdict)
{
    return strcmp(verdict, "safe") == 0     ? TONE_GOOD
           : strcmp(verdict, "unsafe") == 0 ? TONE_BAD
                                            : TONE_UNSURE;
}

static void present_files(const json_t *files, Sheet *sheet)
{
    sheet_table(sheet, "file|format|>size|>tensors|verdict", "bytes");
    EACH_JSON (file, files) {
        Tone tone = tone_of(json_text_at(file, "verdict"));
        sheet_row(sheet, tone == TONE_GOOD ? TONE_PLAIN : tone);
        sheet_cell(sheet, "%s", json_text_at(file, "path"));
        sheet_cell(sheet, "%s", json_text_at(file, "format"));
        sheet_cell(sheet, "%s", show_size(json_number_at(file, "bytes")).text);
        sheet_cell(sheet, "%s", figure_count(file, "tensors").text);
        sheet_cell(sheet, "%s", json_text_at(file, "verdict"));
        sheet_bar(sheet, PLAIN_BAR(figure_at(file, "bytes")));
    }
}

static void present_findings(const json_t *file, Sheet *sheet)
{
    static const char *const worst_first[] = {"unsafe", "unknown", "note"};
    const json_t *findings = json_at(file, "findings");
    size_t shown = 0;
    if (json_array_size(findings))
        sheet_heading(sheet, json_text_at(file, "path"), false);
    for (size_t i = 0; i < COUNT(worst_first); i++) {
        EACH_JSON (finding, findings) {
            if (strcmp(json_text_at(finding, "grade"), worst_first[i]) != 0)
                continue;
            if (shown++ == FINDINGS_SHOWN) {
                sheet_note(sheet, "and more; --json lists them");
                sheet_heading(sheet, "Its other findings", true);
            }
            sheet_note(sheet, "%s: %s", worst_first[i], json_text_at(finding, "message"));
        }
    }
}

static void present_comparison(const json_t *against, Sheet *sheet)
{
    static const char *const kinds[] = {"changed", "added", "missing"};
    AUTO_FREE char *title = format("Tensors, against %s", json_text_at(against, "path"));
    sheet_heading(sheet, title, false);
    sheet_note(
        sheet, "%s the same, %s changed, %s added, %s missing",
        figure_count(against, "counts.same").text, figure_count(against, "counts.changed").text,
        figure_count(against, "counts.added").text, figure_count(against, "counts.missing").text);
    if (!json_is_true(json_at(against, "complete")))
        sheet_note(sheet, "The trusted model has no tensors or could not all be read; scan it.");
    EACH_JSON (file, json_at(against, "files"))
        if (tone_of(json_text_at(file, "verdict")) == TONE_BAD)
            sheet_note(sheet, "The trusted %s is itself unsafe; scan it.",
                       json_text_at(file, "path"));
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const json_t *names = json_at(against, kinds[i]);
        EACH_JSON (name, names)
            if (name_at < TENSORS_SHOWN && json_is_string(name))
                sheet_note(sheet, "%s: %s", kinds[i], json_string_value(name));
        if (json_array_size(names) > TENSORS_SHOWN)
            sheet_note(sheet, "and more %s; --json lists them", kinds[i]);
    }
}

static void present_digests(const json_t *files, Sheet *sheet)
{
    sheet_heading(sheet, "Digests", true);
    sheet_table(sheet, "file|SHA-256", NULL);
    EACH_JSON (file, files) {
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(file, "path"));
        sheet_cell(sheet, "%s", json_text_at(file, "sha256"));
    }
}

static void conclude(const json_t *result, Sheet *sheet)
{
    Tone tone = tone_of(json_text_at(result, "verdict"));
    size_t all = json_array_size(json_at(result, "files")), alike = 0;
    EACH_JSON (file, json_at(result, "files"))
        alike += tone_of(json_text_at(file, "verdict")) == tone;
    if (tone == TONE_GOOD)
        sheet_conclude(sheet, tone, "safe: %zu file%s", all, plural(all));
    else if (!alike)
        sheet_conclude(sheet, tone, "%s",
                       tone == TONE_BAD ? "unsafe: its tensors are not the trusted ones"
                                        : "unknown: it could not be compared");
    else
        sheet_conclude(sheet, tone, "%s: %zu of %zu file%s%s",
                       tone == TONE_BAD ? "unsafe" : "unknown", alike, all, plural(all),
                       tone == TONE_BAD ? "" : " could not be judged");
}

void present_model_scan(const json_t *result, Sheet *sheet)
{
    const json_t *files = json_at(result, "files");
    present_files(files, sheet);
    EACH_JSON (path, json_at(result, "skipped"))
        if (json_is_string(path))
            sheet_note(sheet, "not scanned: %s", json_string_value(path));
    EACH_JSON (file, files)
        present_findings(file, sheet);
    if (json_at(result, "against"))
        present_comparison(json_at(result, "against"), sheet);
    present_digests(files, sheet);
    conclude(result, sheet);
}
