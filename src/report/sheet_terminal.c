// A sheet on a terminal.
#include <string.h>
#include <utf8proc.h>

#include "base/text.h"
#include "report/sheet_parts.h"

enum {
    WIDEST_COLUMN = 60,
    LINE_WIDTH = 100,
};

static const char *const colours[] = {"", "\033[32m", "\033[33m", "\033[31m"};

static int width_of(const char *text)
{
    int width = 0;
    utf8proc_int32_t letter;
    for (utf8proc_ssize_t size; *text; text += size > 0 ? size : 1) {
        size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &letter);
        width += size > 0 ? utf8proc_charwidth(letter) : 1;
    }
    return width;
}

static char *shown_cell(const Block *table, const Strings *cells, size_t index)
{
    const char *text = index < cells->count ? cells->items[index] : "";
    return text_for_terminal(text + (cells == &table->columns && (*text == '>' || *text == ' ')));
}

static void print_cells(const Block *table, const Strings *cells, const int *widths, FILE *out)
{
    int owed = 0;
    for (size_t i = 0; i < cells->count; i++) {
        AUTO_FREE char *text = shown_cell(table, cells, i);
        int room = widths[i] > width_of(text) ? widths[i] - width_of(text) : 0;
        bool is_right = *table->columns.items[i] == '>';
        owed += is_right ? room : 0;
        if (*text)
            fprintf(out, "%*s%s", owed, "", text);
        owed = (*text ? 0 : owed) + (is_right ? 0 : room) + 2;
    }
}

static void widen(const Block *table, const Strings *cells, int *widths)
{
    for (size_t i = 0; i < cells->count; i++) {
        AUTO_FREE char *text = shown_cell(table, cells, i);
        int width = width_of(text) < WIDEST_COLUMN ? width_of(text) : WIDEST_COLUMN;
        widths[i] = width > widths[i] ? width : widths[i];
    }
}

static void print_table(const Block *table, bool in_colour, FILE *out)
{
    AUTO_FREE int *widths = allocate(table->columns.count * sizeof *widths);
    widen(table, &table->columns, widths);
    EACH (row, &table->rows)
        widen(table, &row->cells, widths);
    print_cells(table, &table->columns, widths, out);
    EACH (row, &table->rows) {
        fprintf(out, "\n%s", in_colour ? colours[row->tone] : "");
        print_cells(table, &row->cells, widths, out);
        fputs(in_colour && row->tone ? "\033[0m" : "", out);
    }
    fputc('\n', out);
}

static void print_wrapped(const char *text, FILE *out)
{
    AUTO_FREE char *safe = text_for_terminal(text);
    AUTO_STRINGS Strings words = strings_split(safe, " ");
    int used = 0;
    EACH (word, &words) {
        bool wraps = used && used + 1 + width_of(*word) > LINE_WIDTH;
        fprintf(out, "%s%s", wraps ? "\n" : used ? " " : "", *word);
        used = (wraps || !used ? 0 : used + 1) + width_of(*word);
    }
}

void sheet_print(const Sheet *sheet, bool in_colour, FILE *out)
{
    const Block *before = NULL;
    EACH (block, &sheet->blocks) {
        if (block->is_detail || (block->kind == BLOCK_TABLE && !block->rows.count))
            continue;
        if (before && before->kind != BLOCK_HEADING &&
            (block->kind != BLOCK_NOTE || before->kind != BLOCK_NOTE))
            fputc('\n', out);
        before = block;
        if (block->kind == BLOCK_TABLE) {
            print_table(block, in_colour, out);
            continue;
        }
        print_wrapped(block->text, out);
        fputc('\n', out);
    }
    fprintf(out, "%s%s", before ? "\n" : "", in_colour ? colours[sheet->tone] : "");
    print_wrapped(sheet->conclusion, out);
    fputs(in_colour && sheet->tone ? "\033[0m\n" : "\n", out);
}
