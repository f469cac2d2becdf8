#include "net/target.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

char *percent_decode(const char *text, const char *keep)
{
    char *decoded = allocate(strlen(text) + 1);
    for (char *out = decoded; *text; out++) {
        bool is_escape =
            text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        int byte = is_escape ? (int)strtol((char[]){text[1], text[2], 0}, NULL, 16) : 0;
        bool decodes = byte && !strchr(keep, byte);
        *out = (char)(decodes ? byte : *text);
        text += decodes ? strlen("%00") : 1;
    }
    return decoded;
}

bool glob_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static char *path_of(const char *target, const char *keep, int decodings)
{
    char *path = format("%.*s", (int)strcspn(target, "?"), target);
    while (decodings--)
        replace_text(&path, percent_decode(path, keep));
    return path;
}

bool target_is_ambiguous(const char *target)
{
    AUTO_FREE char *path = path_of(target, "", 2);
    for (const char *at = path; *at; at++)
        if (*at == '\\' || iscntrl((unsigned char)*at))
            return true;
    AUTO_STRINGS Strings segments = strings_split(path, "/");
    EACH (segment, &segments) {
        size_t dots = strspn(*segment, ".");
        if (dots && dots <= 2 && strchr("; ", (*segment)[dots]))
            return true;
    }
    return strstr(path, "%00") || strchr(target, '#');
}

bool target_surely_matches(const char *target, const char *pattern)
{
    AUTO_FREE char *wanted = percent_decode(pattern, "*");
    AUTO_FREE char *wanted_with_escapes = percent_decode(pattern, "*/");
    AUTO_FREE char *path = path_of(target, "", 1);
    AUTO_FREE char *path_with_escapes = path_of(target, "/", 1);
    return glob_matches(wanted, path) && glob_matches(wanted_with_escapes, path_with_escapes);
}

// In place. A closing slash goes too.
static void loosen(char *path)
{
    char *out = path;
    for (const char *at = path; *at; at++) {
        if (*at == ';')
            at += strcspn(at, "/") - 1;
        else if (*at != '/' || out == path || out[-1] != '/')
            *out++ = (char)tolower((unsigned char)*at);
    }
    out[out > path && out[-1] == '/' ? -1 : 0] = '\0';
}

bool target_may_match(const char *target, const char *pattern)
{
    AUTO_FREE char *wanted = percent_decode(pattern, "*");
    loosen(wanted);
    for (int decodings = 0; decodings <= 2; decodings++) {
        AUTO_FREE char *path = path_of(target, "", decodings);
        if (glob_matches(pattern, path))
            return true;
        loosen(path);
        AUTO_FREE char *as_folder = format("%s/", path);
        if (glob_matches(wanted, path) || glob_matches(wanted, as_folder))
            return true;
    }
    return false;
}
