// Writes a case as a scenario of its own.
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "sim/keeper.h"

// A scenario's keys may be written in any case.
static json_t *member(json_t *object, const char *name, bool is_taken_out)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (strcasecmp(key, name) == 0) {
            if (is_taken_out)
                json_object_del(object, key);
            return is_taken_out ? NULL : value;
        }
    return NULL;
}

// Each then comes from the environment of whoever replays it.
static void drop_secrets(json_t *program, const Strings *secrets)
{
    json_t *variables = member(program, "env", false), *value;
    const char *name;
    size_t index;
    json_object_foreach (variables, name, value)
        if (json_is_string(value) && strings_has(secrets, json_string_value(value)))
            json_string_set(value, "");
    json_array_foreach (variables, index, value) {
        const char *pair = json_string_value(value), *equals = pair ? strchr(pair, '=') : NULL;
        if (equals && strings_has(secrets, equals + 1))
            json_array_set_new(variables, index, json_stringn(pair, (size_t)(equals - pair)));
    }
}

static void put_value(Buffer *out, const json_t *value)
{
    AUTO_FREE char *brief = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    AUTO_FREE char *exact = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(17));
    AUTO_JSON json_t *read = json_loads(brief, JSON_DECODE_ANY, NULL);
    buffer_format(out, " %s\n", json_equal(read, value) ? brief : exact);
}

static void put_mapping(Buffer *out, json_t *mapping, int depth)
{
    const char *key;
    json_t *value;
    json_object_foreach (mapping, key, value) {
        AUTO_JSON json_t *name = json_string(key);
        AUTO_FREE char *quoted = json_dumps(name, JSON_ENCODE_ANY);
        bool is_plain = isalpha((unsigned char)*key) &&
                        !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789-_")];
        buffer_format(out, "%*s%s:", depth * 2, "", is_plain ? key : quoted);
        if (json_object_size(value) || json_is_object(json_array_get(value, 0)) ||
            json_is_null(value))
            buffer_add_text(out, "\n");
        else
            put_value(out, value);
        put_mapping(out, value, depth + 1);
        EACH_JSON (item, json_is_object(json_array_get(value, 0)) ? value : NULL) {
            buffer_format(out, "%*s-", depth * 2 + 2, "");
            put_value(out, item);
        }
    }
}

char *worst_scenario(const Scenario *scenario, const json_t *result, const char *folder,
                     const Strings *secrets)
{
    AUTO_JSON json_t *copy = json_deep_copy(scenario->written);
    AUTO_STRINGS Strings dropped =
        strings_split("ranges sweep search transfer twin values seed folder", " ");
    EACH (key, &dropped)
        member(copy, *key, true);
    if (strcmp(folder, scenario->base) != 0)
        json_object_set_new(copy, "folder", json_text(scenario->base));
    json_t *values = json_deep_copy(json_at(result, "case.values"));
    json_object_update_missing(values, json_at(result, "twin.parameters"));
    json_object_set(copy, "seed", json_at(result, "case.seed"));
    json_object_set_new(copy, "values", values);
    drop_secrets(member(copy, "plant", false), secrets);
    drop_secrets(member(copy, "controller", false), secrets);
    drop_secrets(member(member(copy, "envelope", false), "fallback", false), secrets);
    Buffer out = buffer_with_maximum(SIZE_MAX / 2);
    buffer_format(&out, "# The worst case of run %s.\n", json_text_at(result, "run"));
    put_mapping(&out, copy, 0);
    return buffer_take(&out);
}
