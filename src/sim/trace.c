#include "sim/trace.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

static size_t rows_in_chunk(const Trace *trace)
{
    return 64 * KIB / sizeof(double) / (trace->width + 1) + 1;
}

void trace_begin(Trace *trace, int file, size_t width, size_t digested)
{
    *trace = (Trace){file, width, digested};
    trace->chunk = allocate(rows_in_chunk(trace) * width * sizeof(double));
    sha256_begin(&trace->hash);
    if (lseek(file, 0, SEEK_SET) < 0)
        trace->cause = errno;
}

static void flush(Trace *trace)
{
    size_t size = trace->held * trace->width * sizeof(double);
    if (trace->digested == trace->width)
        sha256_add(&trace->hash, trace->chunk, size);
    for (size_t i = 0; trace->digested < trace->width && i < trace->held; i++)
        sha256_add(&trace->hash, trace->chunk + i * trace->width, trace->digested * sizeof(double));
    if (!trace->cause && !write_all(trace->file, trace->chunk, size))
        trace->cause = errno;
    trace->held = 0;
}

void trace_add(Trace *trace, const double *row)
{
    double *kept = trace->chunk + trace->held * trace->width;
    for (size_t i = 0; i < trace->width; i++)
        kept[i] = isnan(row[i]) ? NAN : row[i]; // processors spell it differently
    trace->rows++;
    if (++trace->held == rows_in_chunk(trace))
        flush(trace);
}

bool trace_end(Trace *trace, Digest *digest, Error *error)
{
    flush(trace);
    free(trace->chunk);
    *digest = sha256_end(&trace->hash);
    errno = trace->cause;
    return !errno || fail_errno(error, "cannot keep the trace; set TMPDIR to a folder with room");
}

bool trace_each(const Trace *trace, bool is_backward, RowSeer *see, void *context, Error *error)
{
    int64_t most = (int64_t)rows_in_chunk(trace), size = (int64_t)(trace->width * sizeof(double));
    AUTO_FREE double *chunk = allocate((size_t)(most * size));
    for (int64_t done = 0; done < trace->rows; done += most) {
        int64_t count = trace->rows - done < most ? trace->rows - done : most;
        int64_t first = is_backward ? trace->rows - done - count : done;
        if (pread(trace->file, chunk, (size_t)(count * size), first * size) != count * size)
            return fail_errno(error, "cannot read the trace back");
        for (int64_t i = 0; i < count; i++) {
            int64_t at = is_backward ? count - 1 - i : i;
            see(first + at, chunk + (size_t)at * trace->width, context);
        }
    }
    return true;
}
