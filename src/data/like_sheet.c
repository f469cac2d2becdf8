// What `cloche data synth --like` shows.
#include "data/like.h"
#include "report/figures.h"

// Below this share of the real rows' own distance, synthetic rows are too near for comfort.
#define LEAST_DISTANCE_RATIO 0.8

static void present_columns(const json_t *like, Sheet *sheet)
{
    sheet_table(sheet, "column|type|made|>distance", "distance between the two distributions");
    EACH_JSON (column, json_at(like, "columns")) {
        double distance = figure_at(column, "distance");
        sheet_row(sheet, distance > 0.1 ? TONE_UNSURE : TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(column, "name"));
        sheet_cell(sheet, "%s", json_text_at(column, "type"));
        sheet_cell(sheet, "%s%s", isnan(distance) ? "anew, as " : "", json_text_at(column, "made"));
        sheet_cell(sheet, "%s", figure_percent(distance).text);
        sheet_bar(sheet, PLAIN_BAR(distance));
    }
}

static void present_nearness(const json_t *nearness, Sheet *sheet)
{
    static const char *const kinds[][2] = {{"synthetic", "synthetic rows"},
                                           {"real", "other real rows"}};
    sheet_table(sheet,
                "distance to the nearest real row, from|>median|>5th percentile|>exact copies",
                "median");
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const json_t *distances = json_at(nearness, kinds[i][0]);
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", kinds[i][1]);
        sheet_cell(sheet, "%.4f", figure_at(distances, "median"));
        sheet_cell(sheet, "%.4f", figure_at(distances, "p05"));
        sheet_cell(sheet, "%s", figure_percent(figure_at(distances, "copies")).text);
        sheet_bar(sheet, PLAIN_BAR(figure_at(distances, "median")));
    }
}

static void present_associations(const json_t *associations, Sheet *sheet)
{
    sheet_note(
        sheet, "Associations between columns differ by %.3f on average, and at most by %.3f.",
        figure_at(associations, "mean_difference"), figure_at(associations, "largest_difference"));
    sheet_heading(sheet, "The strongest associations", true);
    sheet_table(sheet, "columns|>real|>synthetic", "real|synthetic");
    EACH_JSON (pair, json_at(associations, "strongest")) {
        AUTO_STRINGS Strings names = json_to_texts(json_at(pair, "columns"));
        AUTO_FREE char *both = strings_join(&names, " and ");
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", both);
        sheet_cell(sheet, "%.3f", figure_at(pair, "real"));
        sheet_cell(sheet, "%.3f", figure_at(pair, "synthetic"));
        sheet_bar(sheet,
                  (Bar){figure_at(pair, "real"), figure_at(pair, "synthetic"), NAN, NAN, NAN});
    }
}

void present_like(const json_t *result, Sheet *sheet)
{
    const json_t *like = json_at(result, "like"), *nearness = json_at(like, "nearest_real_row");
    present_columns(like, sheet);
    if (nearness) {
        present_nearness(nearness, sheet);
        present_associations(json_at(like, "associations"), sheet);
    }
    bool is_near = figure_at(nearness, "synthetic.median") <
                   LEAST_DISTANCE_RATIO * figure_at(nearness, "real.median");
    sheet_conclude(sheet, is_near ? TONE_UNSURE : TONE_GOOD,
                   "Made %s rows like %s%s. This is no guarantee of privacy.",
                   figure_count(result, "rows").text, json_text_at(like, "file"),
                   is_near ? ", and they lie nearer to its rows than those do to each other" : "");
}
