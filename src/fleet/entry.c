#include <string.h>

#include "base/text.h"
#include "fleet/errands.h"

static void add_field(json_t *entry, const char *field)
{
    const char *value = strchrnul(field, '=');
    AUTO_FREE char *key = format("%.*s", (int)(value - field), field);
    value += *value == '=';
    if (word_is_among(key, "mode|size|modified|nanoseconds|target_mode")) {
        json_object_set_new(entry, key, json_integer(strtoll(value, NULL, 10)));
    } else if (word_is_among(key, "path|owner|group|target|event|name")) {
        json_object_set_new(entry, key, json_lossy(value, strlen(value)));
    } else if (strcmp(key, "metadata") == 0 && strchr(value, '=')) {
        AUTO_FREE char *name = format("%.*s", (int)strcspn(value, "="), value);
        value = strchr(value, '=') + 1;
        if (!json_at(entry, key))
            json_object_set_new(entry, key, json_object());
        json_object_set_new(json_at(entry, key), name, json_lossy(value, strlen(value)));
    }
}

Parse entry_read(Bytes input, size_t *used, json_t **entry)
{
    size_t length = input.length < LARGEST_ENTRY ? input.length : LARGEST_ENTRY;
    const char *end = !length        ? NULL
                      : !*input.data ? input.data
                                     : memmem(input.data, length, "\0", 2);
    if (!end)
        return length == LARGEST_ENTRY ? PARSE_BAD : PARSE_MORE;
    const char *field = input.data;
    *entry = json_object();
    for (; *field; field += strlen(field) + 1)
        add_field(*entry, field);
    *used = (size_t)(field + 1 - input.data);
    return PARSE_DONE;
}
