// Live CSV or JSON Lines on standard input. A row is handed on as soon as its line has ended, which
// the readers of src/table cannot do: they look ahead.
#pragma once

#include "sim/desk.h"

typedef enum {
    TELEMETRY_ROW,
    TELEMETRY_BAD_ROW, // this and the next set the error
    TELEMETRY_BROKEN,
    TELEMETRY_ENDED, // or a person has stopped it
} TelemetryNews;

typedef struct {
    const Board *board;
    char *known; // columns that mark the header, as in "a|b"
    Buffer in;
    size_t taken, line;
    bool has_ended, follows_return;
    char delimiter; // 0 for JSON
    char *header;
    Strings columns; // from the header, or from the first row of JSON
    struct Cells *cells;
    json_t *row;
} Telemetry;

// Takes `known` over.
Telemetry telemetry_open(const Board *board, char *known);
TelemetryNews telemetry_next(Telemetry *telemetry, Error *error);
// Of the latest row, without blanks around it. "" if it is missing. The caller frees it.
char *telemetry_cell(const Telemetry *telemetry, size_t column);
void telemetry_close(Telemetry *telemetry);
