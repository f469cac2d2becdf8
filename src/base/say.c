#include "base/say.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

void say(const char *pattern, ...)
{
    char text[8192];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    AUTO_BUFFER Buffer safe = buffer_with_maximum(sizeof text * 4);
    add_for_terminal(&safe, text, strlen(text), "\n");
    fprintf(stderr, "cloche: %s\n", buffer_text(&safe));
}

bool wants_colour(FILE *stream)
{
    const char *off = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(off && *off) && !(kind && strcmp(kind, "dumb") == 0);
}

void backlog_add(Backlog *backlog, const char *pattern, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    strings_take(&backlog->lines, text_for_terminal(text));
}

void backlog_show(Backlog *backlog, bool is_raw_terminal, bool may_block)
{
    while (backlog->shown < backlog->lines.count &&
           (may_block || poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) > 0)) {
        say("%s", backlog->lines.items[backlog->shown++]);
        if (is_raw_terminal && isatty(STDERR_FILENO))
            fputc('\r', stderr);
    }
}
