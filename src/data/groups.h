// Counts decisions by group, and writes the groups' rates and the gaps between them as JSON.
#pragma once

#include <jansson.h>

#include "data/classes.h"
#include "data/outcomes.h"

enum {
    MOST_GROUP_COLUMNS = 8,
    MOST_GROUPS = 1000,
};

typedef struct {
    size_t rows;
    uint8_t *predictions; // missing in each row that is left out, for whatever reason
    uint8_t *labels;      // or NULL
} Decisions;

typedef struct {
    uint32_t classes[MOST_GROUP_COLUMNS];
    char *order;
    double counts[2][2]; // by label, then by prediction
} Cohort;

// The rows divided by one column, or by several at once.
typedef struct {
    const Classes *columns;
    size_t column_count;
    bool has_labels;
    LIST(Cohort) groups;
} Division;

bool division_count(Division *division, const Decisions *decisions, Error *error);
// As in "sex & race".
char *division_name(const Division *division);
void division_add_groups(const Division *division, double least_count, json_t *groups);
void division_set_gaps(const Division *division, json_t *object);
void division_free(Division *division);
