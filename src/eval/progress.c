#include "eval/progress.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/say.h"
#include "base/units.h"

#define BETWEEN_LOG_LINES (30 * SECOND)
enum {
    BAR_WIDTH = 24
};

static atomic_bool is_drawn;

void progress_show(const char *stage, size_t finished, size_t planned, size_t failed)
{
    static int64_t began, last_said;
    static size_t finished_before;
    int64_t now = monotonic_now();
    if (!began) {
        began = last_said = now;
        finished_before = finished;
    }
    if (finished > planned || !planned)
        return;
    double left = (double)(now - began) * (double)(planned - finished) /
                  (double)(finished - finished_before + 1);
    int64_t seconds_left = (int64_t)(left / (double)SECOND) + 1;
    char text[160];
    snprintf(text, sizeof text, "%s %zu/%zu, %zu failed%s%s", stage, finished, planned, failed,
             finished > finished_before ? ", left: " : "",
             finished > finished_before ? show_duration(seconds_left * SECOND).text : "");
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r[%-*.*s] %s\033[K", BAR_WIDTH, (int)(BAR_WIDTH * finished / planned),
                "========================", text);
        is_drawn = true;
    } else if (now - last_said >= BETWEEN_LOG_LINES) {
        say("%s", text);
        last_said = now;
    }
}

void progress_clear(void)
{
    if (atomic_exchange(&is_drawn, false))
        fputs("\r\033[K", stderr);
}

void progress_say(const char *pattern, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    progress_clear();
    say("%s", text);
}
