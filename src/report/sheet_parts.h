// What a sheet holds, for the two that draw it.
#pragma once

#include "report/sheet.h"

typedef struct {
    Tone tone;
    Strings cells;
    bool has_bar;
    Bar bar;
} SheetRow;

typedef enum {
    BLOCK_HEADING,
    BLOCK_NOTE,
    BLOCK_TABLE,
} BlockKind;

typedef struct {
    BlockKind kind;
    bool is_detail;
    char *text;
    Strings columns, legend;
    LIST(SheetRow) rows;
} Block;

struct Sheet {
    LIST(Block) blocks;
    Tone tone;
    char *conclusion;
};
