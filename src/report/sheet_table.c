// A sheet's tables and cells, in HTML.

#include <string.h>

#include "report/page.h"
#include "report/sheet_page.h"

const char *const tone_classes[] = {"plain", "pass", "inconclusive", "fail"};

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
    // In this order nothing overflows.
    return 100 * ((value / 2 - axis.low / 2) / (axis.high / 2 - axis.low / 2));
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
    put_rectangle(out, axis, bar->value, is_pair ? "series0" : tone_classes[row->tone], 2,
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

void page_put_id(const SheetPage *page, const SheetRow *row)
{
    size_t number = page_anchor_number(page, row->anchor);
    if (number && page->targets.items[number - 1] == row)
        markup(page->out, " id=\"at%zu\"", number);
}

// Whether each backquote plainly opens or closes a span. If not, it is part of someone's text.
static bool has_code(const char *text)
{
    bool is_open = false;
    for (const char *at = strchr(text, '`'); at; at = strchr(at + 1, '`')) {
        bool opens = (at == text || strchr(" (", at[-1])) && !strchr(" `", at[1]);
        bool closes = at > text && at[-1] != ' ' && strchr(" .,;:)", at[1]);
        if (is_open ? !closes : !opens)
            return false;
        is_open = !is_open;
    }
    return !is_open;
}

static void put_prose(const SheetPage *page, const char *text)
{
    AUTO_FREE char *copy = copy_text(text);
    char *rest = copy;
    const char *marks = page->marks_code && has_code(text) ? "`" : "";
    for (bool is_code = false; rest; is_code = !is_code) {
        fputs(is_code ? "<code>" : "", page->out);
        markup(page->out, "%s", strsep(&rest, marks));
        fputs(is_code ? "</code>" : "", page->out);
    }
}

static void put_link(const SheetPage *page, const char *anchor, const char *text)
{
    size_t number = page_anchor_number(page, anchor);
    if (number)
        markup(page->out, "<a href=\"#at%zu\">%s</a>", number, text);
    else
        put_prose(page, text);
}

static void put_words(const SheetPage *page, const SheetCell *cell)
{
    const char *anchor = NULL;
    EACH (link, &cell->links)
        anchor = link->text ? anchor : link->anchor;
    if (cell->kind == CELL_CHIP)
        markup(page->out, "<span class=\"verdict %s\">", tone_classes[cell->tone]);
    if (cell->kind == CELL_HEAT)
        markup(page->out,
               "<span class=\"heat heat%zu\"><span class=\"meter\" aria-hidden=\"true\">"
               "<i></i><i></i><i></i></span>",
               (size_t)cell->heat);
    put_link(page, anchor, cell->text);
    fputs(cell->kind == CELL_TEXT ? "" : "</span>", page->out);
}

void page_put_cell(const SheetPage *page, const SheetCell *cell)
{
    put_words(page, cell);
    EACH (tag, &cell->tags)
        markup(page->out, " <span class=\"tag\">%s</span>", *tag);
    EACH (link, &cell->links) {
        if (!link->text)
            continue;
        fputs(" <span class=\"ref\">", page->out);
        put_link(page, link->anchor, link->text);
        fputs("</span>", page->out);
    }
    EACH (aside, &cell->asides) {
        fputs("<small>", page->out);
        put_prose(page, *aside);
        fputs("</small>", page->out);
    }
    fputs(cell->points.count ? "<ul>" : "", page->out);
    EACH (point, &cell->points) {
        fputs("<li>", page->out);
        page_put_cell(page, point);
        fputs("</li>", page->out);
    }
    fputs(cell->points.count ? "</ul>" : "", page->out);
}

static const char *column_class(const SheetColumn *column)
{
    return column->is_right ? "" : column->is_prose ? "words prose" : "words";
}

static void put_head(FILE *out, const Block *table, bool has_bars)
{
    bool has_prose = false;
    EACH (column, &table->columns)
        has_prose |= column->is_prose;
    markup(out, "<div class=\"scroll\"><table class=\"sheet%s\"><thead><tr>",
           has_prose ? " stack" : "");
    EACH (column, &table->columns)
        markup(out, "<th class=\"%s\">%s</th>", column_class(column), column->name);
    if (has_bars) {
        fputs("<th class=\"words\">", out);
        for (size_t i = 0; i < table->legend.count; i++)
            markup(out, "<span class=\"key series%zu\">%s</span>", i % 2, table->legend.items[i]);
        fputs("</th>", out);
    }
    fputs("</tr></thead><tbody>\n", out);
}

static void put_row(const SheetPage *page, const Block *table, const SheetRow *row)
{
    markup(page->out, "<tr class=\"%s\"", row->tone > TONE_GOOD ? tone_classes[row->tone] : "");
    page_put_id(page, row);
    fputc('>', page->out);
    for (size_t i = 0; i < table->columns.count; i++) {
        const SheetColumn *column = &table->columns.items[i];
        markup(page->out, "<td class=\"%s\" data-label=\"%s\">", column_class(column),
               column->name);
        if (i < row->cells.count)
            page_put_cell(page, &row->cells.items[i]);
        fputs("</td>", page->out);
    }
}

void page_put_table(const SheetPage *page, const Block *table)
{
    Axis axis = axis_of(table);
    put_head(page->out, table, axis.high > axis.low);
    EACH (row, &table->rows) {
        put_row(page, table, row);
        if (row->has_bar && axis.high > axis.low)
            put_bar(page->out, axis, row);
        fputs("</tr>\n", page->out);
    }
    fputs("</tbody></table></div>\n", page->out);
}
