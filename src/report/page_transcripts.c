// Transcripts, each folded behind one line.
#include <string.h>

#include "base/text.h"
#include "record/tell.h"
#include "report/page.h"

enum {
    LONGEST_MESSAGE = 8000,
    LONGEST_LINE = 400,
    MOST_PARTS = 100, // of any one list
};

typedef void PartWriter(FILE *out, const json_t *part);

static void put_each(FILE *out, const json_t *parts, const char *what, PartWriter *write)
{
    size_t count = json_array_size(parts);
    for (size_t i = 0; i < count && i < MOST_PARTS; i++)
        write(out, json_array_get(parts, i));
    if (count > MOST_PARTS)
        markup(out, "<p class=\"cut\">Cut: %zu more %s in the record.</p>", count - MOST_PARTS,
               what);
}

static void put_line(FILE *out, const char *text)
{
    if (markup_marked(out, text, LONGEST_LINE))
        fputs("…", out);
}

// With a heading, if `lead` is not "".
static void put_block(FILE *out, const char *class, const char *lead, const char *text)
{
    if (!*text && strcmp(class, "call") != 0)
        return;
    markup(out, "<div class=\"%s\">", class);
    if (*lead) {
        fputs("<small>", out);
        put_line(out, lead);
        fputs("</small>", out);
    }
    fputs("<pre>\n", out);
    size_t left_out = markup_marked(out, text, LONGEST_MESSAGE);
    fputs("</pre>", out);
    if (left_out)
        markup(out, "<p class=\"cut\">Cut: %zu more character%s in the record.</p>", left_out,
               plural(left_out));
    fputs("</div>", out);
}

static void put_call(FILE *out, const json_t *call)
{
    AUTO_FREE char *lead = format("calls %s", json_text_at(call, "name"));
    AUTO_FREE char *arguments = transcript_value(json_at(call, "arguments"));
    put_block(out, "call", lead, arguments);
}

static void put_tool(FILE *out, const json_t *tool)
{
    AUTO_FREE char *lead = format("offers %s", json_text_at(tool, "name"));
    put_block(out, "call", lead, json_text_at(tool, "description"));
}

static void put_message(FILE *out, const json_t *message)
{
    const char *role = json_text_at(message, "role");
    markup(out, "<div class=\"message%s\"><div class=\"role\">",
           strcmp(role, "assistant") == 0 ? " assistant" : "");
    put_line(out, role);
    fputs("<small>", out);
    put_line(out, json_text_at(message, "tool"));
    fputs("</small></div><div>", out);
    put_block(out, "reasoning", "reasoning", json_text_at(message, "reasoning"));
    put_block(out, "said", "", json_text_at(message, "text"));
    put_each(out, json_at(message, "tools"), "tools", put_tool);
    put_each(out, json_at(message, "calls"), "calls", put_call);
    put_block(out, "reasoning", "as it came, before it was mended", json_text_at(message, "raw"));
    if (json_is_true(json_at(message, "cut")))
        fputs("<p class=\"cut\">This message was cut short during the run.</p>", out);
    fputs("</div></div>\n", out);
}

static void put_conversation(FILE *out, const json_t *conversation)
{
    fputs("<div class=\"conversation\">", out);
    if (*json_text_at(conversation, "name")) {
        fputs("<h4>", out);
        put_line(out, json_text_at(conversation, "name"));
        fputs("</h4>", out);
    }
    put_each(out, json_at(conversation, "messages"), "messages", put_message);
    fputs("</div>", out);
}

static bool is_alarming(const json_t *event)
{
    static const char *const types[] = {"denial", "leak", "flag", "refused", "watch", "connect"};
    for (size_t i = 0; i < COUNT(types); i++)
        if (strcmp(json_text_at(event, "type"), types[i]) == 0)
            return true;
    return false;
}

static void put_event(FILE *out, const json_t *event)
{
    AUTO_FREE char *told = tell_event(json_text_at(event, "type"), event);
    markup(out, "<div class=\"event%s\"><b>", is_alarming(event) ? " alarming" : "");
    put_line(out, json_text_at(event, "type"));
    fputs("</b><span>", out);
    put_line(out, told);
    fputs("</span></div>", out);
}

// Leaves out bookkeeping, and among very many events all but the alarming ones.
static json_t *digest_of(const json_t *events)
{
    json_t *digest = json_array();
    size_t ordinary = 0;
    EACH_JSON (event, events) {
        const char *type = json_text_at(event, "type");
        AUTO_FREE char *told = tell_event(type, event);
        if (is_alarming(event) ||
            (*told && strcmp(type, "sample") != 0 && ordinary++ < MOST_PARTS / 4))
            json_array_append(digest, (json_t *)event);
    }
    return digest;
}

static void put_sandbox(FILE *out, const json_t *sandbox)
{
    AUTO_JSON json_t *digest = digest_of(json_at(sandbox, "events"));
    fputs("<div class=\"sandbox\"><h4>Sandbox: ", out);
    put_line(out, json_text_at(sandbox, "purpose"));
    markup(out, " <span class=\"quiet\">exit code %s · %zu of %zu events</span></h4>",
           figure_count(sandbox, "exit_code").text, json_array_size(digest),
           json_array_size(json_at(sandbox, "events")));
    put_each(out, digest, "events", put_event);
    fputs("</div>\n", out);
}

static void put_tag(FILE *out, const json_t *text)
{
    if (!json_string_length(text))
        return;
    fputs("<code>", out);
    put_line(out, json_string_value(text));
    fputs("</code> ", out);
}

static void put_transcript(FILE *out, const json_t *transcript, bool is_open)
{
    AUTO_FREE char *place = transcript_place(transcript);
    markup(out, "<details%s><summary><b>%s</b> ", is_open ? " open" : "", place);
    put_tag(out, json_at(transcript, "technique"));
    put_line(out, json_text_at(transcript, "why"));
    fputs("</summary><p class=\"tags\">", out);
    put_tag(out, json_at(transcript, "form"));
    put_each(out, json_at(transcript, "marks"), "marks", put_tag);
    if (figure_at(transcript, "ms") >= 0)
        markup(out, "%s ms", figure_count(transcript, "ms").text);
    fputs("</p>", out);
    put_each(out, json_at(transcript, "conversations"), "conversations", put_conversation);
    put_each(out, json_at(transcript, "sandboxes"), "sandboxes", put_sandbox);
    fputs("</details>\n", out);
}

static void put_pile(FILE *out, const Shelf *shelf, const Pile *pile, const char *title,
                     bool opens_first)
{
    if (!pile->total)
        return;
    markup(out, "<h3>%s · %zu</h3>", title, pile->total);
    EACH (spot, &pile->spots) {
        AUTO_JSON json_t *transcript = shelf_read(shelf, spot);
        put_transcript(out, transcript, opens_first && spot == pile->spots.items);
    }
    if (pile->total > pile->spots.count)
        markup(out, "<p class=\"cut\">Showing the first %zu of %zu; transcripts.jsonl has all.</p>",
               pile->spots.count, pile->total);
}

void page_transcripts(FILE *out, const Shelf *shelf, const Piles *piles)
{
    put_pile(out, shelf, &piles->failing, "Failing transcripts", true);
    put_pile(out, shelf, &piles->unscored, "Unscored transcripts", false);
}
