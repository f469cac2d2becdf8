// Writes a recorded policy as YAML. Keys that this release does not know are written too, so that
// reading the file fails instead of running under less.
#include <string.h>
#include <utf8proc.h>

#include "policy/network.h"
#include "rerun/rerun.h"

static void add_quoted(Buffer *out, const char *text)
{
    buffer_add_text(out, "\"");
    utf8proc_int32_t point;
    for (utf8proc_ssize_t length;
         *text && (length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &point)) > 0;
         text += length) {
        if (point < ' ' || point > '~')
            buffer_format(out, "\\U%08X", (unsigned)point);
        else
            buffer_format(out, "%s%c", point == '"' || point == '\\' ? "\\" : "", point);
    }
    buffer_add_text(out, "\"");
}

// With no exponent and no trailing zeros, which is how times and shares are read.
static void add_real(Buffer *out, double value)
{
    AUTO_FREE char *text = format("%.6f", value);
    size_t length = strlen(text);
    while (text[length - 1] == '0')
        length--;
    buffer_add(out, text, length - (text[length - 1] == '.'));
}

static void add_value(Buffer *out, const json_t *value);

static void add_members(Buffer *out, const json_t *object, const char *separator)
{
    const char *key, *before = "";
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        if (json_is_null(member) || json_is_false(member) ||
            (json_is_array(member) && !json_array_size(member)))
            continue;
        buffer_add_text(out, before);
        add_quoted(out, key);
        buffer_add_text(out, ": ");
        add_value(out, member);
        before = separator;
    }
}

static void add_value(Buffer *out, const json_t *value)
{
    if (json_is_object(value)) {
        buffer_add_text(out, "{");
        add_members(out, value, ", ");
        buffer_add_text(out, "}");
    } else if (json_is_array(value)) {
        buffer_add_text(out, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            buffer_add_text(out, i ? ", " : "");
            add_value(out, json_array_get(value, i));
        }
        buffer_add_text(out, "]");
    } else if (json_is_string(value)) {
        add_quoted(out, json_string_value(value));
    } else if (json_is_real(value)) {
        add_real(out, json_real_value(value));
    } else {
        AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
        buffer_add_text(out, text);
    }
}

static void drop_from_end(json_t *list, const Strings *added)
{
    for (size_t i = added->count; i-- && json_array_size(list);) {
        const char *last = json_string_value(json_array_get(list, json_array_size(list) - 1));
        if (last && strcmp(last, added->items[i]) == 0)
            json_array_remove(list, json_array_size(list) - 1);
    }
}

// A record holds what its presets added, and they will add it again.
static void take_out_presets(json_t *policy)
{
    Network added = {.preset = json_to_texts(json_at(policy, "preset"))};
    if (network_settle(&added, &(Error){0})) {
        drop_from_end(json_at(policy, "allow"), &added.allow);
        drop_from_end(json_at(policy, "rule"), &added.rule);
    }
    network_free(&added);
    strings_free(&added.preset);
    strings_free(&added.allow);
    strings_free(&added.rule);
}

char *policy_file_from(const json_t *policy)
{
    AUTO_JSON json_t *copy = json_deep_copy(policy);
    take_out_presets(copy);
    Buffer out = buffer_with_maximum(SIZE_MAX / 2);
    add_members(&out, copy, "\n");
    buffer_add_text(&out, out.length ? "\n" : "{}\n");
    return buffer_take(&out);
}
