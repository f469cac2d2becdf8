// Ties a claim's names together: every dimension is defined once, and every stage needs one.
#include <string.h>

#include "base/text.h"
#include "claim/file.h"
#include "claim/rubric.h"
#include "claim/template.h"

typedef struct {
    const char *file;
    Claim *claim;
    Strings known; // the rubric's dimensions, and those under `dimensions`
    Error *error;
} Settling;

#define fail_at(settling, id, ...)                                                                 \
    (error_set((settling)->error, __VA_ARGS__),                                                    \
     fail_within((settling)->error, "%s:%zu:%zu", (settling)->file, (id)->line, (id)->column))

static bool note_once(Settling *settling, Strings *seen, const PlacedName *id, const char *key)
{
    if (strings_has(seen, id->name))
        return fail_at(settling, id, "%s: '%s' is there twice; keep or rename one", key, id->name);
    strings_add(seen, id->name);
    return true;
}

static bool check_room(Settling *settling, const PlacedName *id, size_t place)
{
    return place < MOST_OWN_DIMENSIONS ||
           fail_at(settling, id, "a claim has at most %d dimensions of its own",
                   MOST_OWN_DIMENSIONS);
}

static bool settle_definitions(Settling *settling)
{
    AUTO_STRINGS Strings seen = {0};
    for (const Dimension *dimension = rubric_dimensions; dimension->name; dimension++)
        strings_add(&settling->known, dimension->name);
    EACH (own, &settling->claim->dimensions) {
        const Dimension *fixed = rubric_dimension(own->id.name);
        if (fixed && !fixed->is_own)
            return fail_at(settling, &own->id,
                           "dimensions: the rubric defines '%s'; give yours another name",
                           fixed->name);
        if (!check_room(settling, &own->id, seen.count) ||
            !note_once(settling, &seen, &own->id, "dimensions"))
            return false;
        strings_add(&settling->known, own->id.name);
    }
    return true;
}

static bool adopt(Settling *settling, const PlacedName *id)
{
    Claim *claim = settling->claim;
    const Dimension *fixed = rubric_dimension(id->name);
    if ((fixed && !fixed->is_own) || claim_own_dimension(claim, id->name))
        return true;
    APPEND(&claim->dimensions)->id.name = copy_text(id->name);
    return check_room(settling, id, claim->dimensions.count - 1);
}

static bool refuse_name(Settling *settling, const PlacedName *id, const char *key,
                        const char *nearest)
{
    return fail_at(settling, id,
                   "%s: unknown dimension '%s'; did you mean '%s'? If it is your own, define it "
                   "under `dimensions`",
                   key, id->name, nearest);
}

static bool settle_declarations(Settling *settling, const Stage *stage)
{
    AUTO_STRINGS Strings seen = {0};
    EACH (declaration, &stage->declared) {
        const PlacedName *id = &declaration->id;
        const char *nearest = nearest_word(id->name, &settling->known, true);
        if (nearest && !strings_has(&settling->known, id->name))
            return refuse_name(settling, id, "declared", nearest);
        if (!note_once(settling, &seen, id, "declared") || !adopt(settling, id))
            return false;
    }
    return true;
}

static bool settle_needs(Settling *settling, const Stage *stage)
{
    EACH (need, &stage->needs) {
        if (!strings_has(&settling->known, need->name))
            return refuse_name(settling, need, "needs",
                               nearest_word(need->name, &settling->known, false));
        if (!adopt(settling, need))
            return false;
    }
    return true;
}

static void add_template_needs(Claim *claim, const char *kind, const Strings *names)
{
    EACH (name, names) {
        AUTO_STRINGS Strings needs =
            strings_split(template_find(kind, *name, &(Error){0})->needs, " ");
        EACH (need, &needs)
            *APPEND(&claim->common.needs) = (PlacedName){copy_text(*need), 1, 1};
    }
}

static void drop_repeats(Strings *names)
{
    Strings kept = {0};
    EACH (name, names)
        if (!strings_has(&kept, *name))
            strings_add(&kept, *name);
    strings_free(names);
    *names = kept;
}

// With nothing needed, the lowest of no grades would be strong.
static bool settle_stages(Settling *settling)
{
    Claim *claim = settling->claim;
    AUTO_STRINGS Strings seen = {0};
    const char *what = claim->stages.count ? "the stage" : "the claim";
    if (!claim->stages.count)
        APPEND(&claim->stages)->id = (PlacedName){copy_text("claim"), 1, 1};
    EACH (stage, &claim->stages) {
        if (seen.count == MOST_STAGES)
            return fail_at(settling, &stage->id, "a claim has at most %d stages", MOST_STAGES);
        if (!note_once(settling, &seen, &stage->id, "stages"))
            return false;
        if (!stage->needs.count && !claim->common.needs.count)
            return fail_at(settling, &stage->id,
                           "%s needs no dimension; list some under `needs`, or name an `archetype` "
                           "or a `standard`",
                           what);
    }
    return true;
}

static bool each_stage(Settling *settling, bool (*settle)(Settling *, const Stage *))
{
    bool ok = settle(settling, &settling->claim->common);
    EACH (stage, &settling->claim->stages)
        ok = ok && settle(settling, stage);
    return ok;
}

bool claim_settle(const char *name, Claim *claim, Error *error)
{
    if (!claim->sentence)
        return fail(error, "%s:1:1: there is no `claim`; say in a sentence what is claimed", name);
    Settling settling = {name, claim, .error = error};
    drop_repeats(&claim->archetypes);
    drop_repeats(&claim->standards);
    add_template_needs(claim, "archetype", &claim->archetypes);
    add_template_needs(claim, "standard", &claim->standards);
    bool ok = settle_stages(&settling) && settle_definitions(&settling) &&
              each_stage(&settling, settle_declarations);
    EACH (own, &claim->dimensions)
        strings_add(&settling.known, own->id.name);
    ok = ok && each_stage(&settling, settle_needs);
    strings_free(&settling.known);
    return ok;
}
