// A case's rows, in a file, so that memory does not grow with the run.
#pragma once

#include "base/error.h"
#include "record/digest.h"

#define TRACE_FILE "trace.f64"

typedef struct {
    int file;
    size_t width, digested; // values in a row; how many of them its digest covers
    int64_t rows;
    double *chunk;
    size_t held;
    Sha256 hash;
    int cause; // an errno, once writing has failed
} Trace;

typedef void RowSeer(int64_t step, const double *row, void *context);

// It writes over what the file held.
void trace_begin(Trace *trace, int file, size_t width, size_t digested);
void trace_add(Trace *trace, const double *row);
bool trace_end(Trace *trace, Digest *digest, Error *error);
// Needs only `file`, `width` and `rows`.
bool trace_each(const Trace *trace, bool is_backward, RowSeer *see, void *context, Error *error);
