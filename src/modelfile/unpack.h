// What archives and compressed files have in common.
#pragma once

#include "modelfile/driver.h"

enum {
    MOST_MEMBERS = 200000
};

// Inflates as much as is sound and within the limits, with a finding if that is not all.
// `window` is zlib's.
void inflate_into(Inspection *inspection, Bytes packed, int window, Buffer *out);
// A buffer for as much as may still be unpacked.
Buffer unpacking_buffer(const Inspection *inspection);
void check_member_name(Inspection *inspection, const char *name);
// With libarchive, for a zip whose directory or compression cloche's own reader cannot follow.
void inspect_zip_stream(Inspection *inspection, Bytes bytes);

static inline Bytes bytes_in(const Buffer *buffer)
{
    return (Bytes){(const uint8_t *)buffer_text(buffer), buffer->length};
}
