#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

Buffer buffer_with_maximum(size_t maximum)
{
    return (Buffer){.maximum = maximum};
}

static bool make_room(Buffer *buffer, size_t length)
{
    if (buffer->overflowed || length > buffer->maximum - buffer->length) {
        buffer->overflowed = true;
        return false;
    }
    size_t needed = buffer->length + length + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = needed + needed / 2 + 64;
        buffer->data = reallocate(buffer->data, buffer->capacity);
    }
    return true;
}

bool buffer_add(Buffer *buffer, const void *bytes, size_t length)
{
    if (!make_room(buffer, length))
        return false;
    if (length)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
    return true;
}

char *buffer_room(Buffer *buffer, size_t length)
{
    return make_room(buffer, length) ? buffer->data + buffer->length : NULL;
}

void buffer_extend(Buffer *buffer, size_t length)
{
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

bool buffer_add_text(Buffer *buffer, const char *text)
{
    return buffer_add(buffer, text, strlen(text));
}

bool buffer_format(Buffer *buffer, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    int length = vsnprintf(NULL, 0, pattern, arguments);
    va_end(arguments);
    if (length < 0 || !make_room(buffer, (size_t)length))
        return false;
    va_start(arguments, pattern);
    vsnprintf(buffer->data + buffer->length, (size_t)length + 1, pattern, arguments);
    va_end(arguments);
    buffer->length += (size_t)length;
    return true;
}

void buffer_drop_front(Buffer *buffer, size_t length)
{
    if (!buffer->data)
        return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(Buffer *buffer)
{
    char *text = buffer->data ? buffer->data : copy_text("");
    *buffer = buffer_with_maximum(buffer->maximum);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = buffer_with_maximum(buffer->maximum);
}
