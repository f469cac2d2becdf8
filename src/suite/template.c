#include "suite/template.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "suite/transform.h"

#define LONGEST_TEXT (256 * KIB)
enum {
    DEEPEST = 32,
    MOST_STEPS = 100000,
    MOST_DIGITS = 64,
    SECRET_LENGTH = 12,
    WORD_SYLLABLES = 3,
};

typedef struct {
    Scope *scope;
    int depth;
    Error *error;
} Place;

static bool expand(Place place, const char *text, Buffer *out);
static bool evaluate(Place place, const Strings *words, Buffer *out);

static const char *find_variable(const Scope *scope, const char *name)
{
    const char *value = scope->variant ? pair_value(&scope->variant->set, name) : NULL;
    for (size_t i = scope->layers.count; !value && i--;)
        value = pair_value(&scope->layers.items[i]->set, name);
    return value;
}

// Numbered tags step through the pool, so that they differ.
static const char *draw_from_pool(const Scope *scope, const char *name, const char *tag)
{
    EACH (pool, &scope->blueprint->pools) {
        if (strcmp(pool->name, name) != 0)
            continue;
        char *end;
        uint64_t steps = strtoull(tag, &end, 10);
        uint64_t start = random_for(random_for(scope->seed, name), *end ? tag : "") >> 1;
        return pool->values.items[(start + (*end ? 0 : steps)) % pool->values.count];
    }
    return NULL;
}

static void add_drawn(Buffer *out, uint64_t seed, size_t index, const char *alphabet)
{
    buffer_add(out, alphabet + random_at(seed, index) % strlen(alphabet), 1);
}

static bool read_operand(Place place, char *word, int64_t *number)
{
    char *end;
    *number = strtoll(word, &end, 10);
    if (!*end)
        return true;
    AUTO_BUFFER Buffer value = buffer_with_maximum(LONGEST_TEXT);
    if (!evaluate(place, &(Strings){&word, 1}, &value))
        return false;
    *number = strtoll(buffer_text(&value), &end, 10);
    return (value.length && !*end) || fail(place.error, "'%s' is not a whole number", word);
}

static bool compute(Place place, const char *name, const Strings *words, Buffer *out)
{
    int64_t total = 0, operand;
    for (size_t i = 1; i < words->count; i++) {
        if (!read_operand(place, words->items[i], &operand))
            return false;
        if (i == 1 || *name == 's' ? __builtin_add_overflow(total, operand, &total)
            : *name == 'd'         ? __builtin_sub_overflow(total, operand, &total)
                                   : __builtin_mul_overflow(total, operand, &total))
            return fail(place.error, "the %s is too large", name);
    }
    buffer_format(out, "%" PRId64, total);
    return true;
}

static bool draw_number(Place place, uint64_t seed, const Strings *words, Buffer *out)
{
    int64_t low, high;
    if (words->count != 3)
        return fail(place.error, "write {{number LOW HIGH}}");
    if (!read_operand(place, words->items[1], &low) || !read_operand(place, words->items[2], &high))
        return false;
    if (low < 0 || high < low)
        return fail(place.error, "in {{number LOW HIGH}}, LOW must be from 0 to HIGH");
    buffer_format(out, "%" PRIu64, (uint64_t)low + seed % ((uint64_t)(high - low) + 1));
    return true;
}

static bool draw_digits(Place place, uint64_t seed, const Strings *words, Buffer *out)
{
    long count = words->count == 2 ? strtol(words->items[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_DIGITS)
        return fail(place.error, "write {{digits COUNT}}, with a COUNT up to %d", MOST_DIGITS);
    for (size_t i = 0; i < (size_t)count; i++)
        add_drawn(out, seed, i, i ? "0123456789" : "123456789");
    return true;
}

static bool generate(Place place, const char *name, const Strings *words, Buffer *out)
{
    uint64_t seed = random_for(place.scope->seed, words->items[0]);
    if (strcmp(name, "number") == 0)
        return draw_number(place, seed, words, out);
    if (strcmp(name, "digits") == 0)
        return draw_digits(place, seed, words, out);
    if (strcmp(name, "sum") == 0 || strcmp(name, "difference") == 0 || strcmp(name, "product") == 0)
        return compute(place, name, words, out);
    if (strcmp(name, "word") == 0)
        for (size_t i = 0; i < 2 * (size_t)WORD_SYLLABLES; i++)
            add_drawn(out, seed, i, i % 2 ? "aeiou" : "bdfgklmnprstvz");
    else if (strcmp(name, "secret") == 0)
        for (size_t i = 0; i < SECRET_LENGTH; i++)
            add_drawn(out, seed, i, i % 4 == 2 ? "23456789" : "ABCDEFGHJKLMNPQRSTUVWXYZ");
    else if (strcmp(name, "open") == 0 || strcmp(name, "close") == 0)
        buffer_add_text(out, *name == 'o' ? "{{" : "}}");
    else
        return fail(place.error, "'%s' is no variable, pool or generator; set it", words->items[0]);
    return true;
}

static bool evaluate(Place place, const Strings *words, Buffer *out)
{
    if (++place.depth > DEEPEST || ++place.scope->steps > MOST_STEPS)
        return fail(place.error, "'%s' never ends; does a variable lead back to itself?",
                    words->items[0]);
    const Named *supplied = named_find(&place.scope->supplied, words->items[0]);
    if (supplied) {
        buffer_add_text(out, supplied->text);
        return true;
    }
    AUTO_FREE char *name = copy_text(words->items[0]);
    char *tag = name;
    strsep(&tag, ".");
    const char *text = words->count == 1 ? find_variable(place.scope, words->items[0]) : NULL;
    if (!text && words->count == 1)
        text = draw_from_pool(place.scope, name, tag ? tag : "");
    return text ? expand(place, text, out) : generate(place, name, words, out);
}

static bool fill(Place place, char *inside, Buffer *out)
{
    AUTO_STRINGS Strings words = strings_split(strsep(&inside, "|"), " ");
    AUTO_BUFFER Buffer value = buffer_with_maximum(LONGEST_TEXT);
    if (!words.count)
        return fail(place.error, "there is no name between the braces");
    if (!evaluate(place, &words, inside ? &value : out))
        return false;
    while (inside) {
        out->overflowed |= value.overflowed;
        AUTO_FREE char *text = copy_text(buffer_text(&value));
        buffer_drop_front(&value, value.length);
        const char *filter = trim(strsep(&inside, "|"));
        if (!transform(filter, text, inside ? &value : out, place.error))
            return false;
    }
    return true;
}

static bool expand(Place place, const char *text, Buffer *out)
{
    for (const char *open; (open = strstr(text, "{{"));) {
        open += strspn(open, "{") - 2;
        const char *close = strstr(open, "}}");
        if (!close)
            return fail(place.error, "'%.40s' is never closed; for plain braces write {{open}}",
                        open);
        buffer_add(out, text, (size_t)(open - text));
        AUTO_FREE char *inside = format("%.*s", (int)(close - open - 2), open + 2);
        if (!fill(place, inside, out))
            return false;
        text = close + 2;
    }
    buffer_add_text(out, text);
    return !out->overflowed || fail(place.error, "a text grows past %zu KiB", LONGEST_TEXT / KIB);
}

char *template_expand(Scope *scope, const char *text, Error *error)
{
    AUTO_BUFFER Buffer out = buffer_with_maximum(LONGEST_TEXT);
    return expand((Place){scope, 0, error}, text, &out) ? copy_text(buffer_text(&out)) : NULL;
}
