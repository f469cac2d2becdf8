#include "vm/blueprint.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

#define LARGEST_BLUEPRINT (32 * MIB)

typedef struct {
    GuestFacts facts;
    size_t passages;
} Head;

// The head, the passages, and for each mount a byte that says if it is live, its path and a NUL.
void blueprint_write(const Blueprint *blueprint, Buffer *bytes)
{
    Head head = {blueprint->facts, blueprint->passages.count};
    buffer_add(bytes, &head, sizeof head);
    EACH (passage, &blueprint->passages)
        buffer_add(bytes, passage, sizeof *passage);
    EACH (mount, &blueprint->mounts)
        buffer_format(bytes, "%d%s%c", mount->is_live, mount->path, '\0');
}

bool blueprint_read(int fd, Blueprint *blueprint)
{
    AUTO_BUFFER Buffer bytes = buffer_with_maximum(LARGEST_BLUEPRINT);
    Head head;
    if (lseek(fd, 0, SEEK_SET) < 0 || !read_all(fd, &bytes) || bytes.length < sizeof head)
        return false;
    memcpy(&head, bytes.data, sizeof head);
    *blueprint = (Blueprint){head.facts};
    size_t at = sizeof head;
    for (; head.passages && at + sizeof(Passage) <= bytes.length; at += sizeof(Passage)) {
        memcpy(APPEND(&blueprint->passages), bytes.data + at, sizeof(Passage));
        head.passages--;
    }
    for (; at < bytes.length; at += strlen(bytes.data + at) + 1)
        *APPEND(&blueprint->mounts) =
            (GuestMount){copy_text(bytes.data + at + 1), bytes.data[at] == '1'};
    return !head.passages;
}

void blueprint_free(Blueprint *blueprint)
{
    EACH (mount, &blueprint->mounts)
        free(mount->path);
    free(blueprint->mounts.items);
    free(blueprint->passages.items);
}
