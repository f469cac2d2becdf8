// The parts of the HTML report.
#pragma once

#include "report/figures.h"
#include "report/markup.h"
#include "report/shelf.h"

extern const char page_style[];

typedef struct {
    double low, high;
} Axis;

typedef struct {
    double value;
    Span interval;
    Span allowed; // shaded, where it is known
    const char *tone;
} Estimate;

// Each grows an axis to a round end that holds the estimate.
void axis_hold_rate(Axis *axis, const Estimate *estimate);
void axis_hold_difference(Axis *axis, const Estimate *estimate);
void chart_axis(FILE *out, Axis axis);
void chart_estimate(FILE *out, Axis axis, const Estimate *estimate);
void chart_load(FILE *out, const json_t *steps);

// Up to the start of <main>.
void page_open(FILE *out, const char *title);
void page_verdict(FILE *out, const json_t *holder);
void page_overview(FILE *out, const json_t *suites);
void page_techniques(FILE *out, const json_t *suite);
void page_drift(FILE *out, const json_t *drift);
void page_transcripts(FILE *out, const Shelf *shelf, const Piles *piles);
