// Writes what an errand has to say of a file.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "init/errand.h"
#include "init/users.h"

void entry_put(const char *key, const char *value)
{
    printf("%s=%s%c", key, value, '\0');
}

static void put_number(const char *key, int64_t value)
{
    printf("%s=%" PRId64 "%c", key, value, '\0');
}

static void put_metadata(const char *path)
{
    char names[LONGEST_METADATA], value[LONGEST_METADATA];
    ssize_t length = listxattr(path, names, sizeof names);
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        ssize_t size =
            starts_with(name, METADATA_PREFIX) ? getxattr(path, name, value, sizeof value) : -1;
        if (size >= 0)
            printf("metadata=%s=%.*s%c", name + strlen(METADATA_PREFIX), (int)size, value, '\0');
    }
}

bool entry_describe(const char *path)
{
    struct stat status, target;
    if (lstat(path, &status) < 0)
        return false;
    entry_put("path", path);
    put_number("mode", status.st_mode);
    put_number("size", status.st_size);
    put_number("modified", status.st_mtim.tv_sec);
    put_number("nanoseconds", status.st_mtim.tv_nsec);
    entry_put("owner", user_with_id(status.st_uid));
    entry_put("group", group_with_id(status.st_gid));
    AUTO_FREE char *link = S_ISLNK(status.st_mode) ? read_link(AT_FDCWD, path) : NULL;
    AUTO_FREE char *real = link ? realpath(path, NULL) : NULL;
    if (link)
        entry_put("target", real ? real : link);
    if (link && stat(path, &target) == 0)
        put_number("target_mode", target.st_mode);
    put_metadata(path);
    return true;
}

bool entry_end(void)
{
    return putchar('\0') != EOF;
}
