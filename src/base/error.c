#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define WRITE_FROM(error, offset, pattern)                                                         \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, pattern);                                                              \
        vsnprintf((error)->text + (offset), sizeof(error)->text - (offset), pattern, arguments);   \
        va_end(arguments);                                                                         \
    } while (0)

void error_set(Error *error, const char *pattern, ...)
{
    error->code = 0;
    WRITE_FROM(error, 0, pattern);
}

void error_set_errno(Error *error, const char *pattern, ...)
{
    error->code = errno;
    WRITE_FROM(error, 0, pattern);
    error_append(error, ": %s", strerror(error->code));
}

void error_prefix(Error *error, const char *pattern, ...)
{
    Error inner = *error;
    WRITE_FROM(error, 0, pattern);
    error_append(error, ": %s", inner.text);
}

void error_append(Error *error, const char *pattern, ...)
{
    size_t used = strlen(error->text);
    WRITE_FROM(error, used, pattern);
}
