// Runs a command to its end, and keeps the last of what it wrote.
#pragma once

#include "fleet/process.h"
#include "net/parse.h"

typedef struct {
    Buffer outputs[2];
    int64_t dropped[2]; // bytes, from the front
    Ending ending;
    int cause; // why it could not start
} Capture;

#define AUTO_CAPTURE __attribute__((cleanup(capture_free)))

// It is killed if the asker goes.
bool capture_command(Box *box, const Asker *asker, Visiting *visiting, Bytes input, int64_t limit,
                     size_t most, Capture *capture, Error *error);
void capture_free(Capture *capture);
