#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "report/figures.h"
#include "report/sheet_parts.h"

enum {
    LONGEST_TEXT = 4096
};

#define FORMATTED(text, pattern)                                                                   \
    char text[LONGEST_TEXT];                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, pattern);                                                                  \
    if (vsnprintf(text, sizeof text, pattern, arguments) >= LONGEST_TEXT)                          \
        mark_cut(text, sizeof text);                                                               \
    va_end(arguments)

Sheet *sheet_create(void)
{
    Sheet *sheet = allocate(sizeof *sheet);
    sheet->conclusion = copy_text("");
    return sheet;
}

static void free_cell(SheetCell *cell)
{
    EACH (link, &cell->links) {
        free(link->anchor);
        free(link->text);
    }
    free(cell->links.items);
    EACH (point, &cell->points)
        free_cell(point);
    free(cell->points.items);
    free(cell->text);
    strings_free(&cell->tags);
    strings_free(&cell->asides);
}

static void free_row(SheetRow *row)
{
    EACH (cell, &row->cells)
        free_cell(cell);
    free(row->cells.items);
    free(row->anchor);
}

static void free_block(Block *block)
{
    EACH (row, &block->rows)
        free_row(row);
    free(block->rows.items);
    EACH (column, &block->columns)
        free(column->name);
    free(block->columns.items);
    strings_free(&block->legend);
    graph_free(block->graph);
}

void sheet_free(Sheet *sheet)
{
    EACH (block, &sheet->blocks)
        free_block(block);
    free(sheet->blocks.items);
    EACH (badge, &sheet->badges)
        free(badge->text);
    free(sheet->badges.items);
    free(sheet->conclusion);
    free(sheet->kind);
    free(sheet->word);
    free(sheet->subject);
    free(sheet);
}

void sheet_conclude(Sheet *sheet, Tone tone, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    sheet->tone = tone;
    replace_text(&sheet->conclusion, copy_text(text));
}

void sheet_verdict(Sheet *sheet, const char *kind, const char *word, const char *subject)
{
    replace_text(&sheet->kind, copy_text(kind));
    replace_text(&sheet->word, copy_text(word));
    replace_text(&sheet->subject, copy_text(subject));
}

void sheet_badge(Sheet *sheet, Tone tone, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    *APPEND(&sheet->badges) = (Badge){tone, copy_text(text)};
}

static Block *last_block(const Sheet *sheet)
{
    return &sheet->blocks.items[sheet->blocks.count - 1];
}

static SheetRow *last_row(const Sheet *sheet)
{
    return &last_block(sheet)->rows.items[last_block(sheet)->rows.count - 1];
}

static SheetCell *last_cell(const Sheet *sheet)
{
    return &last_row(sheet)->cells.items[last_row(sheet)->cells.count - 1];
}

static SheetCell *last_text(const Sheet *sheet)
{
    SheetCell *cell = last_cell(sheet);
    return cell->points.count ? &cell->points.items[cell->points.count - 1] : cell;
}

static Block *add_block(Sheet *sheet, BlockKind kind)
{
    *APPEND(&sheet->blocks) = (Block){kind, sheet->shown};
    return last_block(sheet);
}

static bool goes_on(const Sheet *sheet, BlockKind kind)
{
    return sheet->blocks.count && last_block(sheet)->kind == kind &&
           last_block(sheet)->shown == sheet->shown;
}

static void add_cell(Sheet *sheet, SheetCell cell, const char *text)
{
    cell.text = copy_text(text);
    *APPEND(&last_row(sheet)->cells) = cell;
}

static void add_text(Sheet *sheet, BlockKind kind, Tone tone, const char *text)
{
    if (kind != BLOCK_LIST || !goes_on(sheet, kind))
        add_block(sheet, kind);
    sheet_row(sheet, tone);
    add_cell(sheet, (SheetCell){CELL_TEXT}, text);
}

void sheet_heading(Sheet *sheet, const char *text, bool is_detail)
{
    sheet->shown = is_detail ? SHOWN_ON_PAGE : SHOWN_EVERYWHERE;
    add_text(sheet, BLOCK_HEADING, TONE_PLAIN, text);
}

void sheet_terminal_only(Sheet *sheet)
{
    sheet->shown = SHOWN_ON_TERMINAL;
}

void sheet_subheading(Sheet *sheet, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    add_text(sheet, BLOCK_SUBHEADING, TONE_PLAIN, text);
}

void sheet_note(Sheet *sheet, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    add_text(sheet, BLOCK_NOTE, TONE_PLAIN, text);
}

void sheet_callout(Sheet *sheet, Tone tone, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    add_text(sheet, BLOCK_CALLOUT, tone, text);
}

void sheet_verbatim(Sheet *sheet, const char *text)
{
    add_text(sheet, BLOCK_VERBATIM, TONE_PLAIN, text);
}

void sheet_item(Sheet *sheet, Tone tone, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    add_text(sheet, BLOCK_LIST, tone, text);
}

void sheet_tile(Sheet *sheet, Heat heat, const char *name, const char *word)
{
    if (!goes_on(sheet, BLOCK_TILES)) {
        add_block(sheet, BLOCK_TILES);
        sheet_column(sheet, "");
        sheet_column(sheet, "");
    }
    sheet_row(sheet, TONE_PLAIN);
    sheet_cell(sheet, "%s", name);
    sheet_heat(sheet, heat, word);
}

Graph *sheet_graph(Sheet *sheet, GraphKind kind, const char *title, const char *across, double from,
                   double until)
{
    return add_block(sheet, BLOCK_GRAPH)->graph = graph_create(kind, title, across, from, until);
}

void sheet_table(Sheet *sheet, const char *columns, const char *legend)
{
    Block *table = add_block(sheet, BLOCK_TABLE);
    AUTO_STRINGS Strings names = strings_split(columns, "|");
    EACH (name, &names)
        *APPEND(&table->columns) = (SheetColumn){copy_text(*name + (strchr(">~ ", **name) != NULL)),
                                                 **name == '>', **name == '~'};
    table->legend = strings_split(legend ? legend : "", "|");
}

void sheet_column(Sheet *sheet, const char *name)
{
    APPEND(&last_block(sheet)->columns)->name = copy_text(name);
}

void sheet_row(Sheet *sheet, Tone tone)
{
    APPEND(&last_block(sheet)->rows)->tone = tone;
}

void sheet_cell(Sheet *sheet, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    add_cell(sheet, (SheetCell){CELL_TEXT}, text);
}

void sheet_chip(Sheet *sheet, Tone tone, const char *word)
{
    add_cell(sheet, (SheetCell){CELL_CHIP, tone}, word);
}

void sheet_heat(Sheet *sheet, Heat heat, const char *word)
{
    static const Tone tones[] = {TONE_BAD, TONE_UNSURE, TONE_PLAIN, TONE_GOOD};
    add_cell(sheet, (SheetCell){CELL_HEAT, tones[heat], heat}, word);
}

void sheet_bar(Sheet *sheet, Bar bar)
{
    last_row(sheet)->has_bar = true;
    last_row(sheet)->bar = bar;
}

void sheet_point(Sheet *sheet, const char *text)
{
    APPEND(&last_cell(sheet)->points)->text = copy_text(text);
}

void sheet_tag(Sheet *sheet, const char *word)
{
    strings_add(&last_text(sheet)->tags, word);
}

void sheet_aside(Sheet *sheet, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    strings_add(&last_text(sheet)->asides, text);
}

void sheet_link(Sheet *sheet, const char *anchor, const char *text)
{
    *APPEND(&last_text(sheet)->links) =
        (SheetLink){copy_text(anchor), text ? copy_text(text) : NULL};
}

void sheet_anchor(Sheet *sheet, const char *name)
{
    replace_text(&last_row(sheet)->anchor, copy_text(name));
}
