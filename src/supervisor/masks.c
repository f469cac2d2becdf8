#include "supervisor/masks.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"
#include "base/spawn.h"
#include "base/text.h"

#define LARGEST_COPY (1024 * MIB)

static Strings masking_words(const Mask *mask, const char *source)
{
    Strings words = {0};
    strings_take(&words, own_program());
    strings_add(&words, "data");
    strings_add(&words, "mask");
    EACH (column, &mask->whole)
        strings_take(&words, format("--whole=%s", *column));
    EACH (column, &mask->keep)
        strings_take(&words, format("--keep=%s", *column));
    if (mask->redact)
        strings_add(&words, "--redact");
    strings_add(&words, source);
    strings_take(&words, NULL);
    return words;
}

static bool make_one(const Mask *mask, const char *source, Buffer *contents, Error *error)
{
    struct stat status;
    if (stat(source, &status) == 0 && (size_t)status.st_size > LARGEST_COPY)
        return fail(error,
                    "%s is over 1 GiB; make the copy with `cloche data mask`, and share that",
                    source);
    AUTO_STRINGS Strings words = masking_words(mask, source);
    AUTO_CLOSE int copy = memfd_create("masked", MFD_CLOEXEC);
    AUTO_CLOSE int complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (run_to_end(&words, copy, complaints) == 0)
        return (lseek(copy, 0, SEEK_SET) == 0 && read_all(copy, contents)) ||
               fail_errno(error, "cannot hold the copy of %s", source);
    char text[800] = "";
    if (pread(complaints, text, sizeof text - 1, 0) <= 0)
        return fail(error, "cannot mask %s; try `cloche data mask` on it", source);
    return fail(error, "%s", trim(text) + (starts_with(text, "cloche: ") ? strlen("cloche: ") : 0));
}

bool masks_make(View *view, const Oversight *oversight, Error *error)
{
    EACH (mask, &oversight->mask) {
        AUTO_FREE char *shown = view_source_of(view, mask->path);
        Buffer *contents = APPEND(&view->masked);
        *contents = buffer_with_maximum(2 * LARGEST_COPY);
        if (!make_one(mask, shown ? shown : mask->path, contents, error))
            return fail_within(error, "mask");
    }
    return true;
}
