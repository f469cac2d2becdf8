// Finds and checks a Modbus TCP request among the bytes of a client, which is not trusted.
//
// libmodbus builds the answers, but cannot do this part: it blocks on half a frame, ignores the
// length in the header, and sleeps before it refuses a bad count.
#pragma once

#include <modbus.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FRAME_PARTIAL,
    FRAME_WHOLE,
    FRAME_BROKEN, // where the next one starts is unknown
} Framing;

typedef struct {
    size_t length;
    unsigned exception; // 0 if it can be served
    unsigned first_written, written;
    const uint8_t *values; // within the frame
} Request;

Framing request_parse(const uint8_t *bytes, size_t length, const modbus_mapping_t *map,
                      Request *request);
// Stores what it writes, and says whether that covers the last holding register.
bool request_apply(const Request *request, modbus_mapping_t *map);
