#include "bundle/layout.h"

#include <inttypes.h>
#include <string.h>

#include "base/path.h"
#include "record/seal.h"

bool is_usable(const json_t *piece)
{
    return strcmp(json_text_at(piece, "standing"), "unusable") != 0;
}

char *evidence_folder(uint64_t index)
{
    return format(EVIDENCE_FOLDER "/%" PRIu64, index + 1);
}

bool is_portable_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '/' || *at == '\\')
            return false;
    return path_is_plain(name) && strlen(name) < sizeof(SealedFile){0}.name;
}
