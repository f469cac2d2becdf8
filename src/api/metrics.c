// Prometheus's text format. A token sees its own project's figures, and the process's.
#include <inttypes.h>
#include <unistd.h>

#include "api/api.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "fleet/pool.h"

static void declare(Buffer *out, const char *name, const char *help)
{
    buffer_format(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name,
                  ends_with(name, "_total") ? "counter" : "gauge");
}

static void add(Buffer *out, const Project *project, const char *name, const char *label,
                double value)
{
    buffer_format(out, "%s{project=\"%s\"%s} %.15g\n", name, project->name, label, value);
}

static void add_plain(Buffer *out, const Project *project, const Quota *quota)
{
    const struct {
        const char *name, *help;
        double value;
    } figures[] = {
        {"cloche_sandboxes", "Live sandboxes", (double)project->sandboxes},
        {"cloche_sandboxes_quota", "The most live sandboxes", (double)quota->sandboxes},
        {"cloche_spare_sandboxes", "Sandboxes that wait in a pool", (double)pool_count(project)},
        {"cloche_sandbox_memory_limit_bytes", "The sum of the live sandboxes' memory limits",
         (double)project->memory},
        {"cloche_evaluations", "Running evaluations", (double)project->evaluations},
        {"cloche_open_requests", "Requests under way", (double)project->requests},
        {"cloche_sandbox_start_seconds_total", "Time spent creating sandboxes",
         (double)project->start_time / SECOND},
        {"cloche_commands_total", "Commands started", (double)project->commands},
        {"cloche_refusals_total", "Requests refused", (double)project->refused},
    };
    for (size_t i = 0; i < COUNT(figures); i++) {
        declare(out, figures[i].name, figures[i].help);
        add(out, project, figures[i].name, "", figures[i].value);
    }
}

static void add_labelled(Buffer *out, const Project *project)
{
    declare(out, "cloche_sandbox_starts_total", "Sandboxes created, from a pool or not");
    add(out, project, "cloche_sandbox_starts_total", ",start=\"warm\"",
        (double)project->warm_starts);
    add(out, project, "cloche_sandbox_starts_total", ",start=\"cold\"",
        (double)project->cold_starts);
    declare(out, "cloche_requests_total", "Requests answered, by class of status");
    for (int digit = 2; digit <= 5; digit++) {
        AUTO_FREE char *label = format(",status=\"%dxx\"", digit);
        add(out, project, "cloche_requests_total", label, (double)project->answers[digit]);
    }
}

static void add_process(Buffer *out)
{
    AUTO_STRINGS Strings descriptors = {0};
    list_folder(AT_FDCWD, "/proc/self/fd", &descriptors);
    declare(out, "process_open_fds", "Open descriptors");
    buffer_format(out, "process_open_fds %zu\n", descriptors.count);
    declare(out, "process_resident_memory_bytes", "Resident memory");
    buffer_format(out, "process_resident_memory_bytes %" PRId64 "\n",
                  read_number(AT_FDCWD, "/proc/self/status", "VmRSS:") * 1024);
}

static bool metrics(Request *request, Error *error)
{
    const Project *project = request->asker.project;
    AUTO_BUFFER Buffer out = buffer_with_maximum(MIB);
    Quota quota;
    if (!project_quota(project, &quota, error))
        return false;
    add_plain(&out, project, &quota);
    add_labelled(&out, project);
    add_process(&out);
    return reply_bytes(request, "text/plain; version=0.0.4; charset=utf-8",
                       (Bytes){out.data, out.length});
}

const Operation api_metric_operations[] = {{"metrics", metrics}, {0}};
