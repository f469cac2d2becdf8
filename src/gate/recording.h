// An index of an earlier run's exchanges. Bodies stay in the file until they are served.
#pragma once

#include "base/buffer.h"
#include "record/json.h"

typedef struct {
    int64_t offset;
    size_t length; // 0 where there is no such line
} Line;

typedef LIST(Line) Lines;

typedef struct Recorded {
    char *method;
    char *url;
    char *sha256; // NULL if the server answered before the request had ended
    Lines request_body;
    Line reply;
    Lines reply_body;
    int64_t reply_bytes;
    bool is_whole;
    bool is_used;
} Recorded;

typedef struct {
    int fd;
    LIST(Recorded) exchanges;
} Recording;

// A record with no such file is an empty recording.
bool recording_open(const char *record_folder, Recording *recording, Error *error);
json_t *recording_read(const Recording *recording, Line line);
bool recording_read_content(const Recording *recording, Line line, Buffer *out);
