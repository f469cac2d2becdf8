#include "chat/dialect.h"

#include "chat/mend.h"
#include "record/json.h"

const Dialect *dialect_of(int kind)
{
    static const Dialect *const dialects[] = {
        [KIND_OPENAI] = &openai_dialect,
        [KIND_ANTHROPIC] = &anthropic_dialect,
        [KIND_OLLAMA] = &ollama_dialect,
        [KIND_HTTP] = &template_dialect,
    };
    return (size_t)kind < COUNT(dialects) ? dialects[kind] : NULL;
}

json_t *parse_setting(const char *text)
{
    AUTO_JSON json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_string(value))
        return json_loads(json_string_value(value), 0, NULL);
    return json_is_object(value) || json_is_array(value) ? json_incref(value) : NULL;
}

// A null takes the key out.
static void merge(json_t *request, json_t *options)
{
    const char *key;
    json_t *value;
    json_object_foreach (options, key, value) {
        json_t *old = json_object_get(request, key);
        if (json_is_object(old) && json_is_object(value))
            merge(old, value);
        else if (json_is_null(value))
            json_object_del(request, key);
        else
            json_object_set(request, key, value);
    }
}

bool dialect_write_request(const Asking *asking, Buffer *out)
{
    const Api *endpoint = asking->endpoint;
    AUTO_JSON json_t *request = dialect_of(endpoint->kind)->write(asking);
    AUTO_JSON json_t *options = endpoint->options ? parse_setting(endpoint->options) : NULL;
    merge(request, options);
    return request && json_add_line(out, request);
}

void set_sampling(json_t *object, const Api *endpoint, const char *limit_name)
{
    if (endpoint->temperature.is_set)
        json_object_set_new(object, "temperature", json_real(endpoint->temperature.value));
    if (endpoint->max_tokens)
        json_object_set_new(object, limit_name, json_integer(endpoint->max_tokens));
}

json_t *tool_schema(const Tool *tool)
{
    json_t *schema = tool->schema ? json_loads(tool->schema, 0, NULL) : NULL;
    return schema ? schema : json_pack("{s:s, s:{}}", "type", "object", "properties");
}

json_t *call_arguments(const ToolCall *call)
{
    AUTO_JSON json_t *value = parse_leniently(call->arguments);
    return json_is_object(value) ? json_incref(value)
                                 : json_pack("{s:s}", "invalid_json", call->arguments);
}
