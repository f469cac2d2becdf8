// A sheet on a terminal.
#include <string.h>
#include <utf8proc.h>

#include "base/text.h"
#include "report/sheet_parts.h"

enum {
    WIDEST_COLUMN = 60,
    NARROWEST_PROSE = 24,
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

// A word wider than the line has a line to itself.
static Strings wrap(const char *text, int width)
{
    AUTO_STRINGS Strings words = strings_split(text, " ");
    Strings lines = {0};
    int used = 0;
    EACH (word, &words) {
        bool fits = lines.count && used + 1 + width_of(*word) <= width;
        char **line = fits ? &lines.items[lines.count - 1] : APPEND(&lines);
        replace_text(line, fits ? format("%s %s", *line, *word) : copy_text(*word));
        used = (fits ? used + 1 : 0) + width_of(*word);
    }
    return lines;
}

static char *shown_cell(const SheetCell *cell)
{
    AUTO_FREE char *tags = strings_join(&cell->tags, ", ");
    AUTO_FREE char *text = *tags ? format("%s (%s)", cell->text, tags) : copy_text(cell->text);
    EACH (point, &cell->points)
        replace_text(&text, format("%s%s%s", text, *text ? " " : "", point->text));
    return text_for_terminal(text);
}

static Strings shown_row(const Block *table, const SheetRow *row)
{
    Strings texts = {0};
    for (size_t i = 0; i < table->columns.count; i++)
        strings_take(&texts, !row ? text_for_terminal(table->columns.items[i].name)
                             : i < row->cells.count ? shown_cell(&row->cells.items[i])
                                                    : copy_text(""));
    return texts;
}

static void widen(const Block *table, const SheetRow *row, int *widths)
{
    AUTO_STRINGS Strings texts = shown_row(table, row);
    for (size_t i = 0; i < texts.count; i++) {
        int most = table->columns.items[i].is_prose ? LINE_WIDTH : WIDEST_COLUMN;
        int width = width_of(texts.items[i]) < most ? width_of(texts.items[i]) : most;
        widths[i] = width > widths[i] ? width : widths[i];
    }
}

// The widest column of prose gives way, until the table fits the line.
static void narrow(const Block *table, int *widths)
{
    int total = -2;
    for (size_t i = 0; i < table->columns.count; i++)
        total += widths[i] + 2;
    for (; total > LINE_WIDTH; total--) {
        int *widest = NULL;
        for (size_t i = 0; i < table->columns.count; i++)
            if (table->columns.items[i].is_prose && (!widest || widths[i] > *widest))
                widest = &widths[i];
        if (!widest || *widest <= NARROWEST_PROSE)
            return;
        --*widest;
    }
}

static Tone tone_of(const SheetRow *row, size_t index)
{
    bool has_own = row && index < row->cells.count && row->cells.items[index].kind != CELL_TEXT;
    return has_own ? row->cells.items[index].tone : TONE_PLAIN;
}

typedef struct {
    const Block *table;
    const int *widths;
    bool in_colour;
    FILE *out;
} Grid;

static void print_line(const Grid *grid, const SheetRow *row, const Strings *cells, size_t line)
{
    const char *colour = grid->in_colour && row ? colours[row->tone] : "";
    int owed = 0;
    fputs(colour, grid->out);
    for (size_t i = 0; i < grid->table->columns.count; i++) {
        const char *text = line < cells[i].count ? cells[i].items[line] : "";
        const char *own = grid->in_colour && !*colour ? colours[tone_of(row, i)] : "";
        int room = grid->widths[i] > width_of(text) ? grid->widths[i] - width_of(text) : 0;
        bool is_right = grid->table->columns.items[i].is_right;
        owed += is_right ? room : 0;
        if (*text)
            fprintf(grid->out, "%*s%s%s%s", owed, "", own, text, *own ? "\033[0m" : "");
        owed = (*text ? 0 : owed) + (is_right ? 0 : room) + 2;
    }
    fputs(*colour ? "\033[0m\n" : "\n", grid->out);
}

// With no row, the columns' names.
static void print_row(const Grid *grid, const SheetRow *row)
{
    AUTO_STRINGS Strings texts = shown_row(grid->table, row);
    AUTO_FREE Strings *cells = allocate(texts.count * sizeof *cells);
    size_t height = 1;
    for (size_t i = 0; i < texts.count; i++) {
        if (grid->table->columns.items[i].is_prose)
            cells[i] = wrap(texts.items[i], grid->widths[i]);
        else
            strings_add(&cells[i], texts.items[i]);
        height = cells[i].count > height ? cells[i].count : height;
    }
    for (size_t line = 0; line < height; line++)
        print_line(grid, row, cells, line);
    for (size_t i = 0; i < texts.count; i++)
        strings_free(&cells[i]);
}

static void print_table(const Block *table, bool in_colour, FILE *out)
{
    AUTO_FREE int *widths = allocate(table->columns.count * sizeof *widths);
    Grid grid = {table, widths, in_colour, out};
    widen(table, NULL, widths);
    EACH (row, &table->rows)
        widen(table, row, widths);
    narrow(table, widths);
    if (table->kind == BLOCK_TABLE)
        print_row(&grid, NULL);
    EACH (row, &table->rows)
        print_row(&grid, row);
}

static void print_wrapped(const char *text, const char *bullet, const char *colour, FILE *out)
{
    int indent = width_of(bullet);
    AUTO_STRINGS Strings lines = wrap(text, LINE_WIDTH - indent);
    fputs(colour, out);
    for (size_t i = 0; i < lines.count; i++)
        fprintf(out, "%s%*s%s", i ? "\n" : "", indent, i ? "" : bullet, lines.items[i]);
    fputs(*colour ? "\033[0m\n" : "\n", out);
}

static void print_verbatim(const char *text, FILE *out)
{
    AUTO_STRINGS Strings lines = strings_split(text, "\n");
    EACH (line, &lines) {
        AUTO_FREE char *safe = text_for_terminal(*line);
        fprintf(out, "  %s\n", safe);
    }
}

static void print_block(const Block *block, bool in_colour, FILE *out)
{
    if (block->kind >= BLOCK_TILES)
        print_table(block, in_colour, out);
    else if (block->kind == BLOCK_VERBATIM)
        print_verbatim(block->rows.items->cells.items->text, out);
    else
        EACH (row, &block->rows) {
            AUTO_FREE char *text = shown_cell(row->cells.items);
            print_wrapped(text, block->kind == BLOCK_LIST ? "- " : "",
                          in_colour ? colours[row->tone] : "", out);
        }
}

static bool follows_closely(BlockKind before, BlockKind kind)
{
    bool continues = kind == BLOCK_NOTE || kind == BLOCK_LIST || kind == BLOCK_VERBATIM;
    return before <= BLOCK_SUBHEADING || (before == BLOCK_NOTE && continues) ||
           (before == BLOCK_LIST && kind == BLOCK_VERBATIM);
}

void sheet_print(const Sheet *sheet, bool in_colour, FILE *out)
{
    const Block *before = NULL;
    EACH (block, &sheet->blocks) {
        if (block->shown == SHOWN_ON_PAGE || !block->rows.count)
            continue;
        if (before && !follows_closely(before->kind, block->kind))
            fputc('\n', out);
        before = block;
        print_block(block, in_colour, out);
    }
    AUTO_FREE char *conclusion = text_for_terminal(sheet->conclusion);
    fputs(before ? "\n" : "", out);
    print_wrapped(conclusion, "", in_colour ? colours[sheet->tone] : "", out);
}
