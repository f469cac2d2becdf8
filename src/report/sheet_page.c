// A sheet as one HTML page.
#include "report/page.h"
#include "report/sheet_parts.h"

static const char *const tones[] = {"plain", "pass", "inconclusive", "fail"};

static Axis axis_of(const Block *table)
{
    Axis axis = {0};
    EACH (row, &table->rows) {
        const double values[] = {row->bar.value, row->bar.second, row->bar.low, row->bar.high,
                                 row->bar.limit};
        for (size_t i = 0; i < COUNT(values); i++)
            if (row->has_bar && isfinite(values[i]))
                axis = (Axis){fmin(axis.low, values[i]), fmax(axis.high, values[i])};
    }
    return axis;
}

static double percent(Axis axis, double value)
{
    return 100 * (value - axis.low) / (axis.high - axis.low);
}

static void put_rectangle(FILE *out, Axis axis, double value, const char *class, size_t top,
                          size_t height)
{
    if (isfinite(value))
        markup(
            out,
            "<rect class=\"%s\" x=\"%.1f%%\" width=\"%.1f%%\" y=\"%zu\" height=\"%zu\" rx=\"2\"/>",
            class, percent(axis, fmin(value, 0)), fabs(percent(axis, value) - percent(axis, 0)),
            top, height);
}

static void put_bar(FILE *out, Axis axis, const SheetRow *row)
{
    const Bar *bar = &row->bar;
    bool is_pair = isfinite(bar->second);
    fputs("<td class=\"bars\"><svg aria-hidden=\"true\">", out);
    put_rectangle(out, axis, bar->value, is_pair ? "series0" : tones[row->tone], 2,
                  is_pair ? 7 : 14);
    put_rectangle(out, axis, bar->second, "series1", 10, 7);
    if (isfinite(bar->low) && isfinite(bar->high))
        markup(out, "<line class=\"whisker\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"9\" y2=\"9\"/>",
               percent(axis, bar->low), percent(axis, bar->high));
    if (isfinite(bar->limit))
        markup(out, "<line class=\"limit\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"-4\" y2=\"22\"/>",
               percent(axis, bar->limit), percent(axis, bar->limit));
    fputs("</svg></td>", out);
}

static void put_table(FILE *out, const Block *table)
{
    Axis axis = axis_of(table);
    fputs("<div class=\"scroll\"><table class=\"sheet\"><tr>", out);
    EACH (name, &table->columns)
        markup(out, "<th class=\"%s\">%s</th>", **name == '>' ? "" : "words",
               *name + (**name == '>'));
    fputs("<th class=\"words\">", out);
    for (size_t i = 0; i < table->legend.count && axis.high > axis.low; i++)
        markup(out, "<span class=\"key series%zu\">%s</span>", i % 2, table->legend.items[i]);
    fputs("</th></tr>\n", out);
    EACH (row, &table->rows) {
        markup(out, "<tr class=\"%s\">", row->tone > TONE_GOOD ? tones[row->tone] : "");
        for (size_t i = 0; i < table->columns.count; i++)
            markup(out, "<td class=\"%s\">%s</td>", *table->columns.items[i] == '>' ? "" : "words",
                   i < row->cells.count ? row->cells.items[i] : "");
        if (row->has_bar && axis.high > axis.low)
            put_bar(out, axis, row);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
}

void sheet_page(const Sheet *sheet, const char *command, const char *seal, bool is_verified,
                FILE *out)
{
    page_open(out, sheet->conclusion);
    if (seal && !is_verified)
        markup(out, "<p class=\"alert fail\">%s</p>", seal);
    markup(out, "<header><small>cloche</small><h2 class=\"%s\">%s</h2><p><code>%s</code></p>",
           tones[sheet->tone], sheet->conclusion, command);
    if (seal && is_verified)
        markup(out, "<p class=\"seal\">%s</p>", seal);
    fputs(sheet->blocks.count ? "</header>\n<section>\n" : "</header>\n", out);
    EACH (block, &sheet->blocks) {
        if (block->kind == BLOCK_HEADING && block > sheet->blocks.items)
            fputs("</section>\n<section>\n", out);
        if (block->kind != BLOCK_TABLE)
            markup(out, block->kind == BLOCK_HEADING ? "<h2>%s</h2>\n" : "<p>%s</p>\n",
                   block->text);
        else if (block->rows.count)
            put_table(out, block);
    }
    fprintf(out, "%s</main></body></html>\n", sheet->blocks.count ? "</section>\n" : "");
}
