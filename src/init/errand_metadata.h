// A file's metadata lies in its extended attributes, where E2B keeps it too.
#pragma once

#define METADATA_PREFIX "user.e2b."
enum {
    LONGEST_METADATA = 4096
};
