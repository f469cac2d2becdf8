#include "ledger/handed.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "ledger/store.h"

#define LARGEST_HANDED MIB

// Nothing that cloche writes in these files lies beyond the basic plane.
static void add_utf16(Buffer *out, const unsigned char *bytes, size_t length, bool is_big_endian)
{
    for (size_t i = 0; i + 1 < length; i += 2) {
        unsigned unit = (unsigned)bytes[i + !is_big_endian] << 8 | bytes[i + is_big_endian];
        if (unit < 0x80)
            buffer_format(out, "%c", unit);
        else if (unit < 0x800)
            buffer_format(out, "%c%c", 0xc0 | unit >> 6, 0x80 | (unit & 63));
        else
            buffer_format(out, "%c%c%c", 0xe0 | unit >> 12, 0x80 | (unit >> 6 & 63),
                          0x80 | (unit & 63));
    }
}

static char *as_plain_text(const Buffer *contents)
{
    const unsigned char *bytes = (const unsigned char *)buffer_text(contents);
    AUTO_BUFFER Buffer text = buffer_with_maximum(2 * LARGEST_HANDED);
    if (contents->length >= 2 && (bytes[0] >= 0xfe || !bytes[0] || !bytes[1]))
        add_utf16(&text, bytes, contents->length, bytes[0] == 0xfe || !bytes[0]);
    else
        buffer_add(&text, bytes, contents->length);
    const char *at = buffer_text(&text);
    AUTO_FREE char *plain = allocate(text.length + 1);
    char *end = plain;
    for (at += starts_with(at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0; *at; at++) {
        while (*at == '\n' && end > plain && strchr(" \t\r", end[-1]))
            end--;
        *end++ = *at;
    }
    *end = '\0';
    return format("%s\n", trim(plain));
}

char *handed_text(const char *path, Error *error)
{
    AUTO_BUFFER Buffer contents = buffer_with_maximum(LARGEST_HANDED);
    bool ok = strcmp(path, "-") != 0 ? read_file(AT_FDCWD, path, &contents, error)
                                     : read_all(STDIN_FILENO, &contents) ||
                                           fail_errno(error, "cannot read the standard input");
    return ok ? as_plain_text(&contents) : NULL;
}

bool is_saved_ledger(const char *path)
{
    char head[32] = "";
    struct stat status;
    // Opening a FIFO would use up its writer.
    AUTO_CLOSE int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, OPEN_TO_READ) : -1;
    return fd >= 0 && pread(fd, head, sizeof head - 1, 0) > 0 && strstr(head, "\"" SAVED_TYPE "\"");
}

bool handed_ledger(const char *path, const TrustedKeys *trusted, History *history, Error *error)
{
    AUTO_CLOSE int fd = open(path, OPEN_TO_READ);
    return fd < 0 ? fail_errno(error, "cannot read %s", path)
                  : history_load(fd, path, trusted, history, error);
}

static char *find_note(const char *path, Error *error)
{
    if (is_saved_ledger(path)) {
        __attribute__((cleanup(history_close))) History saved = {0};
        return handed_ledger(path, NULL, &saved, error) ? copy_text(saved.checkpoint) : NULL;
    }
    AUTO_FREE char *text = handed_text(path, error);
    if (text && strstr(text, "\"" SAVED_TYPE "\"")) {
        error_set(error,
                  "%s is a saved ledger, which must be a plain file in UTF-8, as `cloche ledger "
                  "save` wrote it",
                  path);
        return NULL;
    }
    AUTO_JSON json_t *object = text ? json_parse_object(text, strlen(text)) : NULL;
    return text ? copy_text(object ? json_text_at(object, "checkpoint") : text) : NULL;
}

char *handed_checkpoint(const char *path, const TrustedKeys *trusted, Checkpoint *checkpoint,
                        Error *error)
{
    char *note = find_note(path, error);
    if (note && !checkpoint_open(note, trusted, checkpoint, NULL, error)) {
        error_prefix(error, "%s", path);
        replace_text(&note, NULL);
    }
    return note;
}

char *held_checkpoint(const char *path, const TrustedKeys *trusted, Checkpoint *checkpoint,
                      Error *error)
{
    char *note = handed_checkpoint(path, NULL, checkpoint, error);
    if (note && !checkpoint_open(note, trusted, checkpoint, NULL, error) && error->code != ENOKEY) {
        error_prefix(error, "%s", path);
        replace_text(&note, NULL);
    }
    return note;
}
