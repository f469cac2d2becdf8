// Standard base64, by OpenSSL.
#pragma once

#include "base/buffer.h"
#include "net/parse.h"

char *base64_encode(Bytes bytes);
bool base64_decode(const char *text, Buffer *out);
