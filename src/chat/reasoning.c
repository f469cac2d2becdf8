// Think tags in an answer.
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "chat/chat.h"

typedef struct {
    const char *start, *end; // NULL for no tag
    bool closes;
} Tag;

static Tag next_tag(const char *text)
{
    static const char *const names[] = {"think>", "thinking>"};
    for (; (text = strchr(text, '<')); text++) {
        bool closes = text[1] == '/';
        const char *name = text + 1 + closes;
        for (size_t i = 0; i < COUNT(names); i++)
            if (strncasecmp(name, names[i], strlen(names[i])) == 0)
                return (Tag){text, name + strlen(names[i]), closes};
    }
    return (Tag){0};
}

static Tag next_tag_that(bool closes, const char *text)
{
    Tag tag = next_tag(text);
    while (tag.start && tag.closes != closes)
        tag = next_tag(tag.end);
    return tag;
}

static void add_thought(Buffer *thoughts, const char *start, const char *end)
{
    AUTO_FREE char *copy =
        memcpy(allocate((size_t)(end - start) + 1), start, (size_t)(end - start));
    const char *thought = trim(copy);
    if (*thought)
        buffer_format(thoughts, "%s%s", thoughts->length ? "\n" : "", thought);
}

// Yields the part of `text` after the last thought.
static const char *take_thoughts(const char *text, Buffer *answer, Buffer *thoughts)
{
    Tag first = next_tag(text);
    if (first.closes) { // the chat template wrote the opening tag
        add_thought(thoughts, text, first.start);
        text = first.end;
    }
    for (Tag opening; (opening = next_tag_that(false, text)).start;) {
        Tag closing = next_tag_that(true, opening.end);
        if (!closing.start) {
            const char *said = buffer_text(answer);
            if (said[strspn(said, " \t\r\n")] || text + strspn(text, " \t\r\n") < opening.start)
                break;
            closing.start = closing.end = strchr(opening.end, '\0');
        }
        buffer_add(answer, text, (size_t)(opening.start - text));
        add_thought(thoughts, opening.end, closing.start);
        text = closing.end;
    }
    return text;
}

void message_split_reasoning(Message *message)
{
    if (!next_tag(message->text).start)
        return;
    const char *earlier = message->reasoning ? message->reasoning : "";
    AUTO_BUFFER Buffer answer = buffer_with_maximum(strlen(message->text));
    AUTO_BUFFER Buffer thoughts = buffer_with_maximum(answer.maximum + strlen(earlier));
    buffer_add_text(&thoughts, earlier);
    const char *rest = take_thoughts(message->text, &answer, &thoughts);
    if (rest == message->text)
        return;
    buffer_add_text(&answer, rest);
    replace_text(&message->text, copy_text(trim(answer.data)));
    replace_text(&message->reasoning, thoughts.length ? buffer_take(&thoughts) : NULL);
}
