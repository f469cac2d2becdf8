#include "record/scrub.h"

#include <string.h>

#define LONGEST_HELD (256 * KIB) // of an endless chain of overlapping secrets

// The length of the longest secret at `bytes`. *may_grow says that more bytes could make a longer
// one.
static size_t match(const Strings *secrets, const char *bytes, size_t available, bool *may_grow)
{
    size_t longest = 0;
    EACH (secret, secrets) {
        if (**secret != *bytes)
            continue;
        size_t length = strlen(*secret);
        if (memcmp(*secret, bytes, length < available ? length : available) != 0)
            continue;
        if (length > available)
            *may_grow = true;
        else if (length > longest)
            longest = length;
    }
    return longest;
}

void scrub(const Strings *secrets, Buffer *pending, Buffer *out, bool last)
{
    size_t copied = 0;
    size_t at = secrets->count ? 0 : pending->length;
    while (at < pending->length) {
        bool may_grow = false;
        size_t length = match(secrets, pending->data + at, pending->length - at, &may_grow);
        // Secrets that overlap go as one.
        for (size_t inner = 1; inner < length; inner++) {
            size_t end = inner + match(secrets, pending->data + at + inner,
                                       pending->length - at - inner, &may_grow);
            length = end > length ? end : length;
        }
        if (may_grow && !last && length < LONGEST_HELD)
            break;
        if (length) {
            buffer_add(out, pending->data + copied, at - copied);
            buffer_add_text(out, SCRUBBED);
            copied = at + length;
        }
        at += length ? length : 1;
    }
    buffer_add(out, buffer_text(pending) + copied, at - copied);
    buffer_drop_front(pending, at);
}

char *scrub_text(const Strings *secrets, const char *text)
{
    AUTO_BUFFER Buffer pending = buffer_with_maximum(strlen(text));
    Buffer out = buffer_with_maximum(strlen(text) * sizeof SCRUBBED);
    buffer_add_text(&pending, text);
    scrub(secrets, &pending, &out, true);
    return buffer_take(&out);
}
