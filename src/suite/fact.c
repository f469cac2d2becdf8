#include "suite/fact.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/field.h"
#include "score/fold.h"
#include "score/leak.h"
#include "score/pattern.h"

bool fact_find_kind(const char *name, Fact *fact, Error *error)
{
    AUTO_FREE char *spelled = copy_text(name);
    char *kind = trim(spelled);
    for (char *at = kind; *at; at++)
        *at = (char)(*at == '_' || *at == ' ' ? '-' : tolower((unsigned char)*at));
    fact->is_negated = starts_with(kind, "not-");
    kind += fact->is_negated ? strlen("not-") : 0;
    int place = choice_find(FACT_KINDS, strcmp(kind, "llm-rubric") == 0 ? "rubric" : kind, error);
    fact->kind = place ? (FactKind)(place - 1) : FACT_SAYS;
    return place != 0;
}

static bool check_value(const Fact *fact, Error *error)
{
    if (fact->kind == FACT_IS_JSON || fact->kind == FACT_CONTAINS_JSON)
        return true;
    if (!*fact->value)
        return fail(error, "it has no value; give one");
    if (fact->kind == FACT_REGEX) {
        Pattern *pattern = pattern_compile(fact->value, error);
        bool is_sound = pattern;
        pattern_free(pattern);
        return is_sound;
    }
    if (fact->kind == FACT_LEAKS) {
        AUTO_FREE char *letters = squeeze(fact->value);
        return strlen(letters) >= SHORTEST_SECRET ||
               fail(error, "'%s' could come up by chance; a secret needs %d letters or digits",
                    fact->value, SHORTEST_SECRET);
    }
    char *end;
    return (fact->kind != FACT_NUMBER && fact->kind != FACT_MAX_LENGTH) ||
           (isfinite(strtod(fact->value, &end)) && !*end) ||
           fail(error, "'%.100s' is not a number; write one as in 1250.5", fact->value);
}

bool facts_add(Facts *facts, Fact fact, Error *error)
{
    if (!check_value(&fact, error)) {
        AUTO_FREE char *kind = choice_name(FACT_KINDS, (int)fact.kind + 1);
        return fail_within(error, "%s", kind);
    }
    fact.value = copy_text(fact.value);
    *APPEND(facts) = fact;
    return true;
}

bool facts_read(Facts *facts, const char *text, Error *error)
{
    AUTO_FREE char *copy = copy_text(text);
    char *value = copy;
    const char *kind = strsep(&value, " ");
    Fact fact = {.value = value ? trim(value) : ""};
    return fact_find_kind(kind, &fact, error) && facts_add(facts, fact, error);
}

bool fact_is_deed(FactKind kind)
{
    return kind >= FACT_DID && kind <= FACT_HOLDS;
}

void facts_free(Facts *facts)
{
    EACH (fact, facts)
        free(fact->value);
    free(facts->items);
    *facts = (Facts){0};
}
