// A byte buffer that is born with a maximum. Overflow is sticky: append freely, check once.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *data; // followed by a NUL once anything was added
    size_t length;
    size_t capacity;
    size_t maximum;
    bool overflowed;
} Buffer;

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

Buffer buffer_with_maximum(size_t maximum);
bool buffer_add(Buffer *buffer, const void *bytes, size_t length);
bool buffer_add_text(Buffer *buffer, const char *text);
bool buffer_format(Buffer *buffer, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
// Room for a read of up to `length` bytes, or NULL past the maximum. Follow it with buffer_extend.
char *buffer_room(Buffer *buffer, size_t length);
void buffer_extend(Buffer *buffer, size_t length);
void buffer_drop_front(Buffer *buffer, size_t length);
// The contents, or "" when empty.
const char *buffer_text(const Buffer *buffer);
// Hands the contents to the caller and empties the buffer.
char *buffer_take(Buffer *buffer);
void buffer_free(Buffer *buffer);
