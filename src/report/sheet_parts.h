// What a sheet holds, for the two that draw it.
#pragma once

#include "report/graph_parts.h"
#include "report/sheet.h"

typedef struct {
    char *anchor;
    char *text; // NULL if the cell's own text is the link
} SheetLink;

typedef enum {
    CELL_TEXT,
    CELL_CHIP,
    CELL_HEAT,
} CellKind;

typedef struct SheetCell {
    CellKind kind;
    Tone tone;
    Heat heat;
    char *text;
    Strings tags, asides;
    LIST(SheetLink) links;
    LIST(struct SheetCell) points;
} SheetCell;

typedef struct {
    Tone tone;
    LIST(SheetCell) cells;
    char *anchor; // or NULL
    bool has_bar;
    Bar bar;
} SheetRow;

typedef struct {
    char *name;
    bool is_right, is_prose;
} SheetColumn;

// All but tables and tiles have one cell a row, and all before BLOCK_LIST have one row.
typedef enum {
    BLOCK_HEADING,
    BLOCK_SUBHEADING,
    BLOCK_NOTE,
    BLOCK_CALLOUT,
    BLOCK_VERBATIM,
    BLOCK_LIST,
    BLOCK_GRAPH, // it has no rows
    BLOCK_TILES,
    BLOCK_TABLE,
} BlockKind;

typedef enum {
    SHOWN_EVERYWHERE,
    SHOWN_ON_PAGE,
    SHOWN_ON_TERMINAL,
} Shown;

typedef struct {
    BlockKind kind;
    Shown shown;
    LIST(SheetColumn) columns;
    Strings legend;
    LIST(SheetRow) rows;
    Graph *graph;
} Block;

typedef struct {
    Tone tone;
    char *text;
} Badge;

struct Sheet {
    LIST(Block) blocks;
    Shown shown; // of the blocks to come
    Tone tone;
    char *conclusion;
    char *kind, *word, *subject; // NULL without sheet_verdict
    LIST(Badge) badges;
};
