#include "base/say.h"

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
