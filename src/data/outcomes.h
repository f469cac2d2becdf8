// Reads a column of predictions or labels as yes and no.
#pragma once

#include <jansson.h>

#include "table/frame.h"

typedef enum {
    ANSWER_NO,
    ANSWER_YES,
    ANSWER_MISSING,
} Answer;

typedef struct {
    const char *path;
    const Frame *frame;
    const Column *prediction, *label; // the label may be NULL
    const Strings *positive;
    const double *threshold; // NULL unless the predictions are scores
} OutcomeRules;

// An Answer for each row, or NULL. `reading` is told which values were taken as which.
uint8_t *outcomes_read(const OutcomeRules *rules, const Column *column, json_t *reading,
                       Error *error);
// Fails if a value given as positive is in neither column, and so is likely a slip.
bool outcomes_check_positive(const OutcomeRules *rules, Error *error);
