#include "observe/sampler.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

#define FIRST_AFTER (100 * MILLISECOND)
enum {
    SAMPLES_BEFORE_DOUBLING = 600
};

void sampler_open(Sampler *sampler, pid_t init)
{
    AUTO_FREE char *path = format("/proc/%d/io", init);
    sampler->init_io = open(path, OPEN_TO_READ);
}

static Traffic reaped(const Sampler *sampler)
{
    char text[512] = "";
    return pread(sampler->init_io, text, sizeof text - 1, 0) > 0 ? traffic_in(text) : (Traffic){0};
}

void sampler_start(Sampler *sampler)
{
    sampler->baseline = reaped(sampler);
    sampler->next = monotonic_now() + FIRST_AFTER;
}

// A process that ends between two reads is in neither, so the totals only ever rise.
static void add_up(Sampler *sampler, Traffic live)
{
    Traffic past = reaped(sampler);
    int64_t read = live.read + past.read - sampler->baseline.read;
    int64_t written = live.written + past.written - sampler->baseline.written;
    sampler->total.read = read > sampler->total.read ? read : sampler->total.read;
    sampler->total.written = written > sampler->total.written ? written : sampler->total.written;
}

void sampler_take(Sampler *sampler, int proc, int64_t disk, Journal *journal)
{
    ProcessTotals totals = processes_sample(proc);
    add_up(sampler, processes_traffic(proc));
    journal_write(journal, "sample",
                  json_pack("{sf sI sI sI sI sI}", "cpu_seconds", (double)totals.cpu_time / SECOND,
                            "memory_bytes", (json_int_t)totals.anonymous, "read_bytes",
                            (json_int_t)sampler->total.read, "written_bytes",
                            (json_int_t)sampler->total.written, "tasks",
                            (json_int_t)totals.tasks - 1, "disk_bytes", (json_int_t)disk));
    sampler->next = monotonic_now() + (SECOND << sampler->count++ / SAMPLES_BEFORE_DOUBLING);
}

void sampler_finish(Sampler *sampler)
{
    add_up(sampler, (Traffic){0});
}
