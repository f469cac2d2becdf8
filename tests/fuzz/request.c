// What the server reads of a request before it trusts it: the target, frames, and settings.
#include "config/yaml_json.h"
#include "http/connect.h"
#include "http/target.h"
#include "steward/yaml_text.h"
#include "support.h"

static void require_clean_target(const char *text)
{
    RequestTarget target = {0};
    Error error = {0};
    if (request_target_parse(text, &target, &error)) {
        EACH (step, &target.steps) {
            AUTO_JSON json_t *as_text = json_string(*step);
            require(as_text);
        }
    } else {
        require(error.text[0]);
    }
    request_target_free(&target);
}

static void require_frame_round_trip(Bytes input)
{
    size_t used = 0;
    AUTO_JSON json_t *message = NULL, *again = NULL;
    if (connect_take(input, MIB, &used, &message, &(Error){0}) != PARSE_DONE || !message)
        return;
    require(used <= input.length);
    AUTO_BUFFER Buffer out = buffer_with_maximum(8 * MIB);
    connect_put(&out, json_incref(message));
    require(connect_take(bytes_of(&out), 8 * MIB, &used, &again, &(Error){0}) == PARSE_DONE);
    require(used == out.length && json_object_size(again) == json_object_size(message));
}

// The steward vets the JSON, and the command reads the YAML, so the two must say the same.
static void require_same_text_in_yaml(const char *text)
{
    AUTO_JSON json_t *value = json_pack("[s]", text);
    AUTO_FREE char *written = value ? yaml_text_of(value) : NULL;
    if (!written)
        return;
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (unsigned char *)written, strlen(written));
    require(yaml_parser_load(&parser, &document));
    const yaml_node_t *item = yaml_document_get_node(&document, 2);
    require(item->type == YAML_SCALAR_NODE && strcmp((char *)item->data.scalar.value, text) == 0);
    require(!yaml_document_get_node(&document, 3));
    yaml_document_delete(&document);
    yaml_parser_delete(&parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = format("%.*s", (int)size, size ? (const char *)data : "");
    AUTO_BUFFER Buffer bytes = buffer_with_maximum(MIB);
    require_clean_target(text);
    require_frame_round_trip((Bytes){(const char *)data, size});
    require_same_text_in_yaml(text);
    require(!connect_bytes(text, &bytes, &(Error){0}) || bytes.length <= size);
    return 0;
}
