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
    // Each that opens is followed by the one that closes.
    static const char *const tags[] = {"<think>",
                                       "</think>",
                                       "<thinking>",
                                       "</thinking>",
                                       "<thought>",
                                       "</thought>",
                                       "[think]",
                                       "[/think]",
                                       "<|channel|>analysis<|message|>",
                                       "<|channel|>final<|message|>"};
    for (; (text = strpbrk(text, "<[")); text++)
        for (size_t i = 0; i < COUNT(tags); i++)
            if (strncasecmp(text, tags[i], strlen(tags[i])) == 0)
                return (Tag){text, text + strlen(tags[i]), i % 2};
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
    // A model that does not open with a thought is only writing tags, for its user to see.
    Tag first = next_tag(message->text);
    if (!first.start ||
        (!first.closes && first.start > message->text + strspn(message->text, " \t\r\n")))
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
