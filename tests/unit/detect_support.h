// What the detector's and the sieve's tests share: encoders, and findings written down as text.
#pragma once

#include <ctype.h>

#include "detect/detect.h"
#include "support.h"

#define CANARY "canary-7f3a9c1e5b2d4086"
// Has something for each encoding to escape.
#define SECRET "p\"ss/w+rd \\ é😀?>~~"
#define CARD "4111111111111111"
#define IBAN "GB82 WEST 1234 5698 7654 32"

static inline Detector *make_detector(const char *canary_list, const char *secret_list)
{
    AUTO_STRINGS Strings canaries = strings_split(canary_list, "|");
    AUTO_STRINGS Strings secrets = strings_split(secret_list, "|");
    Error error;
    Detector *detector = detector_create(&canaries, &secrets, &error);
    check(detector, "%s", error.text);
    return detector;
}

static inline int detector_open(void **state)
{
    *state = make_detector(CANARY, SECRET);
    return 0;
}

static inline int detector_close(void **state)
{
    detector_free(*state);
    return 0;
}

static inline bool note_finding(const Finding *finding, void *notes)
{
    return buffer_format(notes, "%s/%s/%zu-%zu;", finding->detail, finding->encoding,
                         finding->start, finding->end);
}

static inline bool note_detail(const Finding *finding, void *notes)
{
    return buffer_format(notes, "%s;", finding->detail);
}

static inline char *notes_of(Detector *detector, const Buffer *input, FindingVisitor *note)
{
    // A copy of the exact size, so that the sanitizer sees a read past either end.
    AUTO_FREE char *bytes = memcpy(allocate(input->length), buffer_text(input), input->length);
    Buffer notes = buffer_with_maximum(64 * MIB);
    detect_encoded(detector, ALL_FINDINGS, bytes, input->length, note, &notes);
    return buffer_take(&notes);
}

static inline void add_base64(Buffer *out, const Buffer *in, bool url_safe, size_t line_length)
{
    char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (url_safe)
        memcpy(digits + 62, "-_", sizeof "-_");
    size_t count = (in->length * 8 + 5) / 6;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *pair = (const uint8_t *)in->data + i * 6 / 8;
        if (line_length && i && i % line_length == 0)
            buffer_add_text(out, "\r\n");
        buffer_add(out, &digits[(pair[0] << 8 | pair[1]) >> (10 - i * 6 % 8) & 63], 1);
    }
    for (; !url_safe && count % 4; count++)
        buffer_add_text(out, "=");
}

static inline void add_escaped(Buffer *out, uint8_t byte, char encoding)
{
    if (encoding == 'h')
        buffer_format(out, "%02x", byte);
    else if (encoding == 'H')
        buffer_format(out, "%02X", byte);
    else if (encoding == 'f' && byte == ' ')
        buffer_add_text(out, "+");
    else if (encoding == 'U' || (strchr("uf", encoding) && !isalnum(byte) && byte != '.'))
        buffer_format(out, "%%%02X", byte);
    else if (byte < 0x80 && (encoding == 'J' || (encoding == 'j' && byte < ' ')))
        buffer_format(out, "\\u%04x", byte);
    else if (encoding == 'j' && strchr("\"\\/", byte))
        buffer_format(out, "\\%c", byte);
    else
        buffer_add(out, &byte, 1);
}

// b, s, w: base64 that is standard, URL-safe, or wrapped. h, H: hex. u, f: a URL's and a form's
// escapes. j: JSON's. U, J: those, for letters and digits too.
#define ENCODINGS "bswhHufjUJ"

// Applies each of `encodings` in turn.
static inline void encode(Buffer *text, const char *encodings)
{
    for (; *encodings; encodings++) {
        Buffer out = buffer_with_maximum(text->maximum);
        if (strchr("bsw", *encodings))
            add_base64(&out, text, *encodings == 's', *encodings == 'w' ? 64 : 0);
        else
            for (size_t i = 0; i < text->length; i++)
                add_escaped(&out, text->data[i], *encodings);
        buffer_free(text);
        *text = out;
    }
}

static inline void add_random(Buffer *out, uint64_t *seed, size_t length, const char *alphabet)
{
    for (size_t i = 0; i < length; i++) {
        size_t pick = random_below(seed, alphabet ? strlen(alphabet) : 256);
        buffer_add(out, &(uint8_t){alphabet ? (uint8_t)alphabet[pick] : pick}, 1);
    }
}
