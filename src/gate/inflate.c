#include "gate/inflate.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    ANY_HEADER = MAX_WBITS + 32,
    NO_HEADER = -MAX_WBITS,
    ZLIB_CHECK = 31,
    GZIP_FIRST_BYTE = 0x1f,
};

struct Inflater {
    z_stream stream;
    Buffer input;
    bool has_begun;
    bool is_within; // a stream
    bool was_full;  // so zlib may hold more
};

bool inflater_for(const HttpHead *head, Inflater **inflater, Error *error)
{
    AUTO_STRINGS Strings codings = http_members(head, "Content-Encoding");
    const char *coding = codings.count ? codings.items[0] : "identity";
    if (codings.count > 1 || (strcmp(coding, "gzip") != 0 && strcmp(coding, "x-gzip") != 0 &&
                              strcmp(coding, "deflate") != 0))
        return (codings.count <= 1 && strcmp(coding, "identity") == 0) ||
               fail(error, "the gate must read the body, and knows only gzip and deflate");
    *inflater = allocate(sizeof **inflater);
    (*inflater)->input = buffer_with_maximum(64 * MIB);
    return true;
}

void inflater_feed(Inflater *inflater, Bytes compressed)
{
    buffer_add(&inflater->input, compressed.data, compressed.length);
}

bool inflater_has_more(const Inflater *inflater)
{
    return inflater->was_full || inflater->input.length > !inflater->has_begun;
}

// Some servers leave deflate's zlib header out.
static bool begin(Inflater *inflater)
{
    const unsigned char *start = (const unsigned char *)inflater->input.data;
    bool has_header = start[0] == GZIP_FIRST_BYTE || ((start[0] & 0xf) == Z_DEFLATED &&
                                                      (start[0] << 8 | start[1]) % ZLIB_CHECK == 0);
    return inflater->has_begun =
               inflateInit2(&inflater->stream, has_header ? ANY_HEADER : NO_HEADER) == Z_OK;
}

bool inflater_next(Inflater *inflater, Bytes *piece, Error *error)
{
    static unsigned char output[32 * KIB];
    z_stream *stream = &inflater->stream;
    if (!inflater->has_begun && !begin(inflater))
        return fail(error, "the gate is out of memory");
    stream->next_in = (unsigned char *)inflater->input.data;
    stream->avail_in = (unsigned)inflater->input.length;
    stream->next_out = output;
    stream->avail_out = sizeof output;
    int result = inflate(stream, Z_SYNC_FLUSH);
    buffer_drop_front(&inflater->input, inflater->input.length - stream->avail_in);
    *piece = (Bytes){(const char *)output, sizeof output - stream->avail_out};
    inflater->is_within = result != Z_STREAM_END;
    inflater->was_full = inflater->is_within && !stream->avail_out;
    if (result == Z_STREAM_END) // gzip streams may follow one another
        inflateReset(stream);
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR ||
           fail(error, "the compressed body is damaged");
}

bool inflater_is_whole(const Inflater *inflater)
{
    return !inflater->is_within && !inflater->input.length;
}

void inflater_free(Inflater *inflater)
{
    if (!inflater)
        return;
    inflateEnd(&inflater->stream);
    buffer_free(&inflater->input);
    free(inflater);
}
