#include "mcp/content.h"

#include <stdarg.h>
#include <string.h>

#include "record/digest.h"

#define KEPT_BACK (8 * KIB) // for a cell's value, and for its error, however much it has printed
enum {
    MOST_IMAGES = 16
};

Content content_new(void)
{
    return (Content){json_array(), buffer_with_maximum(SIZE_MAX / 2), MOST_TEXT};
}

size_t content_cut(Bytes text, size_t most)
{
    if (text.length <= most)
        return text.length;
    size_t cut = most;
    while (cut && most - cut < 3 && (text.data[cut] & 0xc0) == 0x80)
        cut--;
    return cut;
}

void content_add(Content *content, Bytes text)
{
    size_t taken = content_cut(text, content->room);
    buffer_add(&content->text, text.data, taken);
    content->room = taken < text.length ? 0 : content->room - taken;
    content->left_out += text.length - taken;
}

static void end_line(Buffer *text)
{
    if (text->length && text->data[text->length - 1] != '\n')
        buffer_add_text(text, "\n");
}

void content_say(Content *content, const char *pattern, ...)
{
    char line[2 * KIB];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(line, sizeof line, pattern, arguments);
    va_end(arguments);
    end_line(&content->text);
    buffer_format(&content->text, "%s\n", line);
}

static void tell_of_gap(Content *content)
{
    if (content->left_out)
        content_say(content, "[%zu more bytes are left out]", content->left_out);
    content->left_out = 0;
}

static void make_room(Content *content, size_t room)
{
    tell_of_gap(content);
    end_line(&content->text);
    content->room = content->room < room ? room : content->room;
}

static void end_text(Content *content)
{
    tell_of_gap(content);
    if (content->text.length)
        json_array_append_new(content->blocks,
                              json_pack("{ss so}", "type", "text", "text",
                                        json_lossy(content->text.data, content->text.length)));
    buffer_drop_front(&content->text, content->text.length);
}

static const char *image_type(Bytes image)
{
    static const struct {
        const char *type, *magic;
        size_t offset;
    } kinds[] = {{"image/png", "\x89PNG"},
                 {"image/jpeg", "\xff\xd8\xff"},
                 {"image/gif", "GIF87a"},
                 {"image/gif", "GIF89a"},
                 {"image/webp", "WEBPVP8", 8}};
    for (size_t i = 0; image.length >= 16 && i < COUNT(kinds); i++)
        if (memcmp(image.data + kinds[i].offset, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return kinds[i].type;
    return NULL;
}

bool content_add_image(Content *content, Bytes image)
{
    const char *type = image_type(image);
    if (!type)
        return false;
    if (image.length > LARGEST_IMAGE || content->images++ >= MOST_IMAGES) {
        if (content->images <= MOST_IMAGES + 1)
            content_say(content, "[images are left out: at most %d are shown, of up to %zu MiB]",
                        MOST_IMAGES, LARGEST_IMAGE / MIB);
        return true;
    }
    AUTO_FREE char *encoded = to_base64(image.data, image.length);
    end_text(content);
    json_array_append_new(content->blocks, json_pack("{ss ss ss}", "type", "image", "data", encoded,
                                                     "mimeType", type));
    return true;
}

static void add_text_at(Content *content, const json_t *message, const char *key)
{
    const json_t *text = json_at(message, key);
    if (json_is_string(text))
        content_add(content, (Bytes){json_string_value(text), json_string_length(text)});
}

static bool add_encoded_image(Content *content, const char *encoded)
{
    AUTO_BUFFER Buffer image = buffer_with_maximum(strlen(encoded) + 1);
    return *encoded && from_base64(encoded, &image) &&
           content_add_image(content, (Bytes){image.data, image.length});
}

// A long one keeps both ends: languages differ in which of them has the message.
void content_add_error(Content *content, const json_t *error)
{
    const char *traceback = json_text_at(error, "traceback");
    AUTO_FREE char *text =
        *traceback ? copy_text(traceback)
                   : format("%s: %s", json_text_at(error, "name"), json_text_at(error, "value"));
    Bytes whole = {text, strlen(text)};
    size_t head = content_cut(whole, KEPT_BACK / 2),
           tail = whole.length > KEPT_BACK ? content_cut(whole, whole.length - head) : head;
    content->is_error = true;
    make_room(content, 0);
    buffer_add(&content->text, text, head);
    content->left_out = tail - head;
    tell_of_gap(content);
    buffer_add(&content->text, text + tail, whole.length - tail);
    end_line(&content->text);
}

static void add_result(Content *content, const json_t *result)
{
    if (add_encoded_image(content, json_text_at(result, "png")) ||
        add_encoded_image(content, json_text_at(result, "jpeg")))
        return;
    if (json_is_true(json_at(result, "is_main_result")) && !content->has_value) {
        content->has_value = true;
        make_room(content, KEPT_BACK);
    }
    end_line(&content->text);
    add_text_at(content, result, "text");
    end_line(&content->text);
}

void content_add_message(Content *content, const json_t *message)
{
    if (strcmp(json_text_at(message, "type"), "result") == 0)
        add_result(content, message);
    else
        add_text_at(content, message, "text");
}

json_t *content_finish(Content *content)
{
    if (!json_array_size(content->blocks) && !content->text.length)
        content_say(content, "[no output]");
    end_text(content);
    buffer_free(&content->text);
    return json_pack("{so sb}", "content", content->blocks, "isError", content->is_error);
}
