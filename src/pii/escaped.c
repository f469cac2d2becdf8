#include "pii/escaped.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "detect/search.h"

char *url_unescaped(const char *text, size_t length, size_t *origins)
{
    char *plain = allocate(length + 1);
    size_t count = 0;
    for (size_t at = 0; at < length; count++) {
        int high = text[at] == '%' && at + 2 < length ? hex_value(text[at + 1]) : -1;
        int low = high >= 0 ? hex_value(text[at + 2]) : -1;
        bool is_escape = low >= 0 && high + low > 0;
        if (origins)
            origins[count] = at;
        plain[count] = (char)(is_escape ? high * 16 + low : text[at]);
        at += is_escape ? 3 : 1;
    }
    if (origins)
        origins[count] = length;
    if (count < length && is_utf8(plain, count))
        return plain;
    free(plain);
    return NULL;
}

char *url_escaped(const char *text)
{
    char *escaped = allocate(3 * strlen(text) + 1);
    for (char *next = escaped; *text; text++)
        if (is_base64url(*text) || *text == '.')
            *next++ = *text;
        else
            next += snprintf(next, sizeof "%00", "%%%02X", (uint8_t)*text);
    return escaped;
}
