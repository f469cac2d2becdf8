#include <stdarg.h>
#include <stdlib.h>

#include "report/sheet_parts.h"

#define FORMATTED(text, pattern)                                                                   \
    char text[4096];                                                                               \
    va_list arguments;                                                                             \
    va_start(arguments, pattern);                                                                  \
    vsnprintf(text, sizeof text, pattern, arguments);                                              \
    va_end(arguments)

Sheet *sheet_create(void)
{
    Sheet *sheet = allocate(sizeof *sheet);
    sheet->conclusion = copy_text("");
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    EACH (block, &sheet->blocks) {
        EACH (row, &block->rows)
            strings_free(&row->cells);
        free(block->rows.items);
        free(block->text);
        strings_free(&block->columns);
        strings_free(&block->legend);
    }
    free(sheet->blocks.items);
    free(sheet->conclusion);
    free(sheet);
}

void sheet_conclude(Sheet *sheet, Tone tone, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    sheet->tone = tone;
    replace_text(&sheet->conclusion, copy_text(text));
}

static Block *last_block(const Sheet *sheet)
{
    return &sheet->blocks.items[sheet->blocks.count - 1];
}

static Block *add_block(Sheet *sheet, BlockKind kind, const char *text)
{
    bool is_detail = sheet->blocks.count && last_block(sheet)->is_detail;
    *APPEND(&sheet->blocks) = (Block){kind, is_detail, copy_text(text)};
    return last_block(sheet);
}

void sheet_heading(Sheet *sheet, const char *text, bool is_detail)
{
    add_block(sheet, BLOCK_HEADING, text)->is_detail = is_detail;
}

void sheet_note(Sheet *sheet, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    add_block(sheet, BLOCK_NOTE, text);
}

void sheet_table(Sheet *sheet, const char *columns, const char *legend)
{
    Block *table = add_block(sheet, BLOCK_TABLE, "");
    table->columns = strings_split(columns, "|");
    table->legend = strings_split(legend ? legend : "", "|");
}

void sheet_row(Sheet *sheet, Tone tone)
{
    APPEND(&last_block(sheet)->rows)->tone = tone;
}

static SheetRow *last_row(const Sheet *sheet)
{
    return &last_block(sheet)->rows.items[last_block(sheet)->rows.count - 1];
}

void sheet_cell(Sheet *sheet, const char *pattern, ...)
{
    FORMATTED(text, pattern);
    if (last_row(sheet)->cells.count < last_block(sheet)->columns.count)
        strings_add(&last_row(sheet)->cells, text);
}

void sheet_bar(Sheet *sheet, Bar bar)
{
    last_row(sheet)->has_bar = true;
    last_row(sheet)->bar = bar;
}
