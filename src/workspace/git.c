#include "workspace/git.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

#define LARGEST_INDEX (256 * MIB)

static char *unquote(const char *text)
{
    char *value = allocate(strlen(text) + 1);
    char *end = value;
    char *solid_end = value;
    for (bool quoted = false; *text && (quoted || !strchr("#;", *text)); text++) {
        if (*text == '"') {
            quoted = !quoted;
            continue;
        }
        text += *text == '\\' && text[1];
        *end++ = *text;
        solid_end = quoted || !strchr(" \t", *text) ? end : solid_end;
    }
    *solid_end = '\0';
    return value;
}

void git_config_values(const char *text, const char *section, const char *key, Strings *values)
{
    AUTO_STRINGS Strings lines =
        strings_split(text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0), "\n");
    bool in_section = false;
    EACH (raw, &lines) {
        char *line = trim(*raw);
        char *close = strchr(line, ']');
        if (*line == '[' && close) {
            size_t length = strcspn(line + 1, " \t]");
            in_section = length == strlen(section) && strncasecmp(line + 1, section, length) == 0;
            line = close + 1;
        }
        char *equals = strchr(line, '=');
        if (!in_section || !equals)
            continue;
        *equals = '\0';
        if (strcasecmp(trim(line), key) == 0)
            strings_take(values, unquote(trim(equals + 1)));
    }
}

bool git_is_internal(const char *path)
{
    for (const char *found = path; (found = strcasestr(found, ".git")); found++)
        if ((found == path || found[-1] == '/') && (found[4] == '\0' || found[4] == '/'))
            return true;
    return false;
}

bool git_is_index(const char *path)
{
    return strcmp(path_name(path), "index") == 0 && git_is_internal(path);
}

static uint32_t big_endian(const char *bytes)
{
    const unsigned char *at = (const unsigned char *)bytes;
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

// Versions 2 and 3 with SHA-1 names; any other counts as changed.
bool git_index_only_refreshed(const Buffer *trusted, const Buffer *other)
{
    enum {
        HEADER = 12,
        MODE_AT = 24,
        NAME_AT = 40,
        FLAGS_AT = 60,
        PATH_AT = 62,
        EXTENDED = 0x40,
        CHECKSUM = 20
    };
    const char *ours = trusted->data;
    const char *theirs = other->data;
    if (trusted->length != other->length || trusted->length < HEADER + CHECKSUM ||
        memcmp(ours, theirs, HEADER) != 0 || memcmp(ours, "DIRC", 4) != 0 ||
        big_endian(ours + 4) > 3)
        return false;
    size_t end = trusted->length - CHECKSUM;
    size_t at = HEADER;
    for (uint32_t left = big_endian(ours + 8); left; left--) {
        if (at + PATH_AT + 2 > end)
            return false;
        size_t fixed = PATH_AT + (ours[at + FLAGS_AT] & EXTENDED ? 2 : 0);
        size_t size = (fixed + strlen(ours + at + fixed) + 8) / 8 * 8;
        if (size > end - at || memcmp(ours + at + MODE_AT, theirs + at + MODE_AT, 4) != 0 ||
            memcmp(ours + at + NAME_AT, theirs + at + NAME_AT, size - NAME_AT) != 0)
            return false;
        at += size;
    }
    return memcmp(ours + at, theirs + at, end - at) == 0;
}

bool git_index_files_match(int trusted, int other)
{
    AUTO_BUFFER Buffer ours = buffer_with_maximum(LARGEST_INDEX);
    if (!read_all(trusted, &ours))
        return false;
    AUTO_BUFFER Buffer theirs = buffer_with_maximum(ours.length);
    return read_all(other, &theirs) && git_index_only_refreshed(&ours, &theirs);
}
