// What differs from one API to the next. Nothing here does I/O.
#pragma once

#include "chat/draft.h"
#include "chat/endpoint.h"

typedef struct {
    const Api *endpoint;
    const Chat *chat;
    bool has_new_limit_name; // max_completion_tokens, not max_tokens
} Asking;

typedef struct {
    const char *name;
    const char *default_url;
    const char *version_path; // added to a URL that has no path
    const char *path;
    const char *vendor_host, *vendor_key_env;
    const char *key_prefix; // of the header that holds the key
    const char *own_header;
    json_t *(*write)(const Asking *asking);
    // Takes in a whole reply, or one event of a stream.
    void (*read)(const json_t *event, ReplyDraft *draft);
} Dialect;

extern const Dialect openai_dialect, anthropic_dialect, ollama_dialect, template_dialect;

const Dialect *dialect_of(int kind);
// With the endpoint's options merged in.
bool dialect_write_request(const Asking *asking, Buffer *out);

// A setting that holds JSON, whether written as YAML or inside one string. NULL if it is neither.
json_t *parse_setting(const char *text);
// Sets only what the endpoint sets.
void set_sampling(json_t *object, const Api *endpoint, const char *limit_name);
json_t *tool_schema(const Tool *tool);
// Always an object, since servers refuse a conversation that holds anything else.
json_t *call_arguments(const ToolCall *call);

json_t *openai_messages(const Chat *chat);
// NULL for none.
json_t *openai_tools(const Chat *chat);
// A message, or a piece of one.
void openai_read_message(const json_t *message, bool is_piece, ReplyDraft *draft);
bool template_check(const Api *endpoint, Error *error);
// NULL if the path leads nowhere; *deepest is then the last value on the way.
const json_t *template_follow(const json_t *value, const char *path, const json_t **deepest);
