#include "fleet/schema.h"

#include <pthread.h>
#include <regex.h>
#include <string.h>

#include "base/text.h"

const json_t *schema_resolve(const json_t *root, const json_t *schema)
{
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    if (!reference)
        return schema;
    AUTO_STRINGS Strings steps = strings_split(reference, "#/");
    const json_t *found = root;
    EACH (step, &steps)
        found = json_object_get(found, *step);
    return found;
}

static const char *type_of(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null"};
    return names[json_typeof(value)];
}

static bool is_of_type(const json_t *value, const json_t *type)
{
    EACH_JSON (one, type)
        if (is_of_type(value, one))
            return true;
    const char *name = json_string_value(type);
    return !type || (name && (strcmp(name, type_of(value)) == 0 ||
                              (strcmp(name, "number") == 0 && json_is_integer(value))));
}

static bool is_among(const json_t *value, const json_t *choices)
{
    EACH_JSON (choice, choices)
        if (json_equal(value, choice))
            return true;
    return !choices;
}

// Patterns come from the server's own descriptions, so they are few, and are kept compiled.
static bool matches(const char *text, const char *pattern)
{
    typedef struct {
        char *pattern;
        regex_t compiled;
    } Known;
    static LIST(Known) known;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Known *found = NULL;
    EACH (each, &known)
        found = strcmp(each->pattern, pattern) == 0 ? each : found;
    if (!found) {
        found = APPEND(&known);
        found->pattern = copy_text(pattern);
        if (regcomp(&found->compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
            abort();
    }
    bool is_match = regexec(&found->compiled, text, 0, NULL, 0) == 0;
    pthread_mutex_unlock(&lock);
    return is_match;
}

static bool check_range(const json_t *schema, double amount, const char *least_key,
                        const char *most_key, const char *name, const char *unit, Error *error)
{
    const json_t *least = json_object_get(schema, least_key),
                 *most = json_object_get(schema, most_key);
    if (least && amount < json_number_value(least))
        return fail(error, "%s must %s at least %.15g%s", name, *unit ? "have" : "be",
                    json_number_value(least), unit);
    return !most || amount <= json_number_value(most) ||
           fail(error, "%s must %s at most %.15g%s", name, *unit ? "have" : "be",
                json_number_value(most), unit);
}

static bool check_text(const json_t *schema, const json_t *value, const char *name, Error *error)
{
    const char *pattern = json_text_at(schema, "pattern");
    return check_range(schema, (double)json_string_length(value), "minLength", "maxLength", name,
                       " bytes", error) &&
           (!*pattern || matches(json_string_value(value), pattern) ||
            fail(error, "%s must match %s", name, pattern));
}

static bool check_items(const json_t *root, const json_t *schema, json_t *array, const char *name,
                        Error *error)
{
    if (!check_range(schema, (double)json_array_size(array), "minItems", "maxItems", name, " items",
                     error))
        return false;
    AUTO_FREE char *item_name = format("each item of %s", name);
    EACH_JSON (item, array)
        if (!schema_check(root, json_at(schema, "items"), (json_t *)item, item_name, error))
            return false;
    return true;
}

static bool refuse_member(const json_t *properties, const char *name, const char *key, Error *error)
{
    AUTO_STRINGS Strings known = {0};
    const char *other;
    json_t *ignored;
    json_object_foreach ((json_t *)properties, other, ignored)
        strings_add(&known, other);
    const char *nearest = nearest_word(key, &known, true);
    AUTO_FREE char *all = strings_join(&known, ", ");
    return fail(error, "%s has no field '%.100s'; %s%s%s", name, key,
                nearest ? "did you mean '" : "there are: ", nearest ? nearest : all,
                nearest ? "'?" : "");
}

static bool check_members(const json_t *root, const json_t *schema, json_t *object,
                          const char *name, Error *error)
{
    const json_t *properties = json_at(schema, "properties"),
                 *others = json_at(schema, "additionalProperties");
    const char *key;
    json_t *member;
    void *next;
    if (!check_range(schema, (double)json_object_size(object), "minProperties", "maxProperties",
                     name, " fields", error))
        return false;
    json_object_foreach_safe (object, next, key, member) {
        const json_t *own = schema_resolve(root, json_object_get(properties, key));
        if (!own && json_is_false(others))
            return refuse_member(properties, name, key, error);
        AUTO_FREE char *member_name = format("'%.100s'", key);
        if (own && json_is_null(member))
            json_object_del(object, key);
        else if (!schema_check(root, own ? own : others, member, member_name, error))
            return false;
    }
    EACH_JSON (needed, json_at(schema, "required"))
        if (!json_object_get(object, json_string_value(needed)))
            return fail(error, "%s needs '%s'", name, json_string_value(needed));
    return true;
}

bool schema_check(const json_t *root, const json_t *schema, json_t *value, const char *name,
                  Error *error)
{
    schema = schema_resolve(root, schema);
    if (!json_is_object(schema))
        return true;
    const json_t *type = json_at(schema, "type"), *choices = json_at(schema, "enum");
    if (!is_of_type(value, type) || !is_among(value, choices)) {
        AUTO_FREE char *wanted = json_dumps(choices ? choices : type, JSON_ENCODE_ANY);
        return fail(error, "%s must be %s %s", name, choices ? "one of" : "of type", wanted);
    }
    if (json_is_number(value))
        return check_range(schema, json_number_value(value), "minimum", "maximum", name, "", error);
    return json_is_string(value) ? check_text(schema, value, name, error)
           : json_is_array(value)
               ? check_items(root, schema, value, name, error)
               : !json_is_object(value) || check_members(root, schema, value, name, error);
}
