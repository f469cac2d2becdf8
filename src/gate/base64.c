#include "gate/base64.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

char *base64_encode(Bytes bytes)
{
    char *text = allocate((bytes.length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes.data, (int)bytes.length);
    return text;
}

bool base64_decode(const char *text, Buffer *out)
{
    size_t length = strlen(text);
    char *room = length % 4 ? NULL : buffer_room(out, length);
    int decoded =
        room ? EVP_DecodeBlock((unsigned char *)room, (const unsigned char *)text, (int)length)
             : -1;
    int padding = ends_with(text, "==") ? 2 : ends_with(text, "=");
    if (decoded < padding)
        return false;
    buffer_extend(out, (size_t)(decoded - padding));
    return true;
}
