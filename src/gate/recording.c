#include "gate/recording.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "gate/base64.h"
#include "gate/transcript.h"

static bool add_content(const json_t *part, Buffer *out)
{
    return json_at(part, "text") ? buffer_add_text(out, json_text_at(part, "text"))
                                 : base64_decode(json_text_at(part, "base64"), out);
}

static bool index_part(Recording *recording, const json_t *part, Line line)
{
    const char *kind = json_text_at(part, "part");
    if (strcmp(kind, "request") == 0 && json_number_at(part, "format") == EXCHANGES_FORMAT)
        *APPEND(&recording->exchanges) = (Recorded){copy_text(json_text_at(part, "method")),
                                                    copy_text(json_text_at(part, "url"))};
    size_t index = (size_t)json_number_at(part, "exchange") - 1;
    if (index >= recording->exchanges.count)
        return false;
    Recorded *exchange = &recording->exchanges.items[index];
    AUTO_BUFFER Buffer content = buffer_with_maximum(2 * line.length);
    if (strcmp(kind, "request_body") == 0) {
        *APPEND(&exchange->request_body) = line;
    } else if (strcmp(kind, "request_end") == 0) {
        replace_text(&exchange->sha256, copy_text(json_text_at(part, "sha256")));
    } else if (strcmp(kind, "reply") == 0) {
        exchange->reply = line;
    } else if (strcmp(kind, "reply_body") == 0) {
        *APPEND(&exchange->reply_body) = line;
        if (!add_content(part, &content))
            return false;
        exchange->reply_bytes += (int64_t)content.length;
    } else if (strcmp(kind, "reply_end") == 0) {
        exchange->is_whole = true;
    }
    return true;
}

bool recording_open(const char *record_folder, Recording *recording, Error *error)
{
    AUTO_FREE char *path = path_join(record_folder, EXCHANGES_FILE);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || fail_errno(error, "cannot read %s", path);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    bool ok = true;
    Line line = {0};
    ssize_t length;
    for (size_t number = 1; ok && (length = getline(&text, &size, file)) > 0; number++) {
        line = (Line){line.offset + (int64_t)line.length, (size_t)length};
        AUTO_JSON json_t *part = json_parse_object(text, line.length);
        ok = index_part(recording, part, line) ||
             fail(error,
                  "%s:%zu: this is no exchange of format %d; if a newer cloche recorded it, "
                  "upgrade",
                  path, number, EXCHANGES_FORMAT);
    }
    recording->fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return ok;
}

json_t *recording_read(const Recording *recording, Line line)
{
    AUTO_FREE char *text = allocate(line.length);
    return pread(recording->fd, text, line.length, line.offset) == (ssize_t)line.length
               ? json_parse_object(text, line.length)
               : NULL;
}

bool recording_read_content(const Recording *recording, Line line, Buffer *out)
{
    AUTO_JSON json_t *part = recording_read(recording, line);
    return part && add_content(part, out);
}
