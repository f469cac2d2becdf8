#include "jail/mount_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/path.h"

// Cuts off the next field, and decodes its \ooo escapes in place.
static const char *next_field(char **line)
{
    char *field = *line ? strsep(line, " ") : NULL;
    if (!field)
        return "";
    char *out = field;
    for (const char *in = field; *in; in++) {
        bool escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out++ = (char)(escape ? (in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0') : *in);
        in += escape ? 3 : 0;
    }
    *out = '\0';
    return field;
}

MountTable mount_table_parse(char *text)
{
    MountTable table = {.text = text};
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        MountEntry *entry = APPEND(&table);
        for (int skipped = 0; skipped < 3; skipped++)
            next_field(&line);
        entry->root = next_field(&line);
        entry->point = next_field(&line);
        while (line && strcmp(next_field(&line), "-") != 0)
            continue;
        entry->type = next_field(&line);
        next_field(&line);
        entry->options = next_field(&line);
    }
    return table;
}

bool mount_table_load(MountTable *table, Error *error)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(64 * MIB);
    if (!read_file(AT_FDCWD, "/proc/self/mountinfo", &text, error))
        return fail_with_remedy(error, "; cloche needs /proc mounted");
    *table = mount_table_parse(buffer_take(&text));
    return true;
}

void mount_table_free(MountTable *table)
{
    free(table->items);
    free(table->text);
}

const MountEntry *mount_at(const MountTable *table, const char *path)
{
    const MountEntry *found = NULL;
    EACH (entry, table)
        if (strcmp(entry->point, path) == 0)
            found = entry;
    return found;
}

bool has_mounts_beneath(const MountTable *table, const char *path)
{
    EACH (entry, table)
        if (path_strictly_below(path, entry->point))
            return true;
    return false;
}

bool mount_is_kernel_view(const MountEntry *entry)
{
    static const char *const types[] = {"proc",   "sysfs",   "cgroup",     "cgroup2",    "devtmpfs",
                                        "devpts", "debugfs", "tracefs",    "securityfs", "bpf",
                                        "nsfs",   "mqueue",  "binfmt_misc"};
    for (size_t i = 0; i < COUNT(types); i++)
        if (strcmp(entry->type, types[i]) == 0)
            return true;
    return false;
}
