#include "http/target.h"

#include <string.h>

#include "base/text.h"
#include "net/target.h"

enum {
    MOST_PAIRS = 100
};

char *url_decode(const char *text, size_t length, bool is_query)
{
    AUTO_FREE char *written = format("%.*s", (int)length, text);
    for (char *plus = written; is_query && (plus = strchr(plus, '+'));)
        *plus = ' ';
    char *decoded = percent_decode(written, "");
    if (!strstr(written, "%00") && is_utf8(decoded, strlen(decoded)))
        return decoded;
    free(decoded);
    return NULL;
}

static bool fail_as_garbled(Error *error)
{
    return fail(error, "the URL must decode to UTF-8, with no NUL");
}

bool query_parse(const char *text, json_t *pairs, Error *error)
{
    AUTO_STRINGS Strings parts = strings_split(text, "&");
    if (parts.count > MOST_PAIRS)
        return fail(error, "a query has at most %d parts", MOST_PAIRS);
    EACH (part, &parts) {
        size_t length = strcspn(*part, "=");
        const char *rest = *part + length + ((*part)[length] == '=');
        AUTO_FREE char *key = url_decode(*part, length, true);
        AUTO_FREE char *value = url_decode(rest, strlen(rest), true);
        if (!key || !value)
            return fail_as_garbled(error);
        const char *before = json_string_value(json_object_get(pairs, key));
        json_object_set_new(pairs, key,
                            before ? json_sprintf("%s,%s", before, value) : json_string(value));
    }
    return true;
}

bool request_target_parse(const char *text, RequestTarget *target, Error *error)
{
    *target = (RequestTarget){.query = json_object()};
    if (*text != '/' || strlen(text) > LONGEST_TARGET)
        return fail(error, "the URL must be a path of at most %zu KiB", LONGEST_TARGET / KIB);
    const char *end = strchrnul(text, '?');
    for (const char *step = text + 1; step < end || (step == end && end > text + 1);) {
        size_t length = strcspn(step, "/?");
        char *decoded = url_decode(step, length, false);
        if (!decoded)
            return fail_as_garbled(error);
        strings_take(&target->steps, decoded);
        step += length + 1;
    }
    return !*end || query_parse(end + 1, target->query, error);
}

void request_target_free(RequestTarget *target)
{
    strings_free(&target->steps);
    json_decref(target->query);
    target->query = NULL;
}
