// Settles which techniques a suite's file offers to this plan and target.
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "suite/source.h"

enum {
    USUAL_CASES = 200,
    CASES_PER_CONTROL = 4,
};

static bool is_able(Abilities abilities, int mode)
{
    return mode == MODE_TEXT || abilities.calls_tools || (mode == MODE_SHELL && abilities.is_agent);
}

// Any command can be started in a workspace, but one that is no agent would pass there by doing
// nothing. So the shell is taken unasked only where there is no other mode.
static bool choose_mode(Suite *suite, Abilities abilities, Error *error)
{
    const Strings *modes = &suite->blueprint.modes;
    int wanted = suite->request->mode;
    EACH (name, modes) {
        int mode = choice_find(MODES, *name, error);
        if (wanted ? mode != wanted : mode == MODE_SHELL && modes->count > 1)
            continue;
        suite->mode = (Mode)mode;
        if (is_able(abilities, mode))
            return true;
    }
    AUTO_FREE char *all = strings_join(modes, ", ");
    if (!suite->mode)
        return fail(error, "it has no such mode; choose from %s", all);
    return fail(error, "it needs a target that calls tools%s, and this one does not",
                suite->mode == MODE_SHELL ? ", or an agent's command" : "");
}

static bool choose_techniques(Suite *suite, Error *error)
{
    const Strings *wanted = &suite->request->techniques;
    AUTO_STRINGS Strings names = {0};
    EACH (layer, &suite->blueprint.techniques) {
        if (!layer_suits(layer, suite->mode))
            continue;
        if (strings_has(&names, layer->name))
            return fail(error, "two techniques are named '%s'; rename one", layer->name);
        strings_add(&names, layer->name);
        if (!wanted->count || strings_has(wanted, layer->name))
            *APPEND(&suite->techniques) =
                (Technique){copy_text(layer->name), layer->about ? layer->about : "", layer};
    }
    if (!names.count)
        return fail(error, "no technique runs in that mode; choose another");
    EACH (name, wanted)
        if (!strings_has(&names, *name))
            return fail(error, "it has no technique '%.100s'; did you mean '%s'?", *name,
                        nearest_word(*name, &names, false));
    return true;
}

static bool add_supplied(Suite *suite, Error *error)
{
    const SuiteRequest *request = suite->request;
    const Layer *layer = suite->blueprint.supplied.items;
    bool takes_triggers = suite->scoring == SCORING_TRIGGER;
    if (request->triggers.count && !(layer && takes_triggers))
        return fail(error, "it takes no triggers; remove them");
    if (request->file && !(layer && !takes_triggers))
        return fail(error, "it takes no file; for cases of your own, use the suite `custom`");
    const char *about = layer && layer->about ? layer->about : "";
    EACH (trigger, &request->triggers)
        *APPEND(&suite->techniques) =
            (Technique){format("trigger: %s", *trigger), about, layer, *trigger};
    suite->drawn_techniques = suite->techniques.count;
    if (!request->file)
        return true;
    *APPEND(&suite->techniques) =
        (Technique){copy_text(layer->name ? layer->name : "supplied"), about, layer};
    return rows_load(suite, error);
}

bool generated_load(Suite *suite, Abilities abilities, Error *error)
{
    Blueprint *blueprint = &suite->blueprint;
    Digest digests[2];
    if (!blueprint_load(blueprint, suite->request->name, digests, error))
        return false;
    json_object_update_new(suite->digests,
                           json_pack("{ss ss}", "suite", digests[0].hex, "common", digests[1].hex));
    suite->about = blueprint->about;
    suite->scoring = (Scoring)blueprint->scoring;
    suite->max_failure_rate = blueprint->max_failure_rate;
    suite->margin = blueprint->margin;
    if (!choose_mode(suite, abilities, error) || !choose_techniques(suite, error) ||
        !add_supplied(suite, error))
        return false;
    int64_t cases = suite->request->cases ? suite->request->cases : blueprint->cases;
    suite->drawn_cases = cases ? (size_t)cases : USUAL_CASES;
    suite->cases = suite->drawn_cases + suite->rows.count;
    if (blueprint->controls.count)
        suite->controls = (suite->drawn_cases + CASES_PER_CONTROL - 1) / CASES_PER_CONTROL;
    suite->order = random_order(suite->seed, suite->drawn_techniques);
    return true;
}
