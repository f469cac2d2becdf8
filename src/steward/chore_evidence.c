// The chores on claims and trials. Their files may name runs of the project, and no path.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "policy/named.h"
#include "record/key.h"
#include "steward/chores.h"
#include "steward/refusal.h"
#include "steward/templates.h"
#include "steward/yaml_text.h"

#define CLAIM_KEYS                                                                                 \
    "claim|needs|archetype|standard|evidence|declared|require|accept-declared|system|assumptions|" \
    "deployment|dimensions|stages"
#define STAGE_KEYS "name|kind|needs|evidence|declared"
#define TRIAL_KEYS "name|participants|objectives|start|end|overseer|ceiling|waivers|evaluations"
#define WAIVER_KEYS "name|what|basis|expires|ceiling|lifts"

static bool names_runs(const json_t *holder, const char *key, Error *error)
{
    AUTO_JSON json_t *runs = as_list(json_at(holder, key));
    EACH_JSON (run, runs) {
        const char *id = json_string_value(run);
        if (!json_is_integer(run) && (!id || !*id || id[strspn(id, "0123456789abcdef")]))
            return refuse(error, id ? STATUS_FORBIDDEN : STATUS_BAD_REQUEST,
                          "%s: name each run by its id, in quotes", key);
    }
    return true;
}

static bool vet_claim(json_t *claim, Error *error)
{
    if (!settle_keys(claim, "claim", CLAIM_KEYS, error) || !names_runs(claim, "evidence", error) ||
        !names_runs(claim, "system", error))
        return false;
    AUTO_JSON json_t *stages = as_list(json_at(claim, "stages"));
    EACH_JSON (stage, stages)
        if (!settle_keys((json_t *)stage, "stages", STAGE_KEYS, error) ||
            !names_runs(stage, "evidence", error))
            return false;
    return true;
}

// The bundle is named for the claim's record, which has no id before it is made.
static bool keep_bundle(const Chore *chore, Error *error)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(64 * MIB);
    AUTO_CLOSE int bundle = open("claim.bundle", OPEN_TO_READ);
    if (bundle < 0 || lseek(STDOUT_FILENO, 0, SEEK_SET) < 0 || !read_all(STDOUT_FILENO, &text))
        return true;
    AUTO_JSON json_t *result = json_parse_object(buffer_text(&text), text.length);
    const char *id = json_text_at(result, "run");
    AUTO_CLOSE int folder = make_folder(chore->state.folder, BUNDLES_FOLDER, 0700);
    AUTO_FREE char *draft = format("%s.draft", id);
    AUTO_CLOSE int copy =
        is_run_id(id) ? open_beneath(folder, draft, O_WRONLY | O_CREAT | O_EXCL) : -1;
    if (!is_run_id(id) || (copy_contents(bundle, copy) && fsync(copy) == 0 &&
                           renameat(folder, draft, folder, id) == 0))
        return true;
    error_set_errno(error, "claim %s is graded, but its bundle cannot be stored", id);
    unlinkat(folder, draft, 0);
    return false;
}

bool chore_claim(Chore *chore, Error *error)
{
    json_t *claim = json_at(chore->order, "claim");
    if (!vet_claim(claim, error) || !chore_write_yaml(chore, "claim.yaml", claim, error))
        return false;
    chore_add_words(chore, "claim claim.yaml --json");
    if (!json_is_false(json_at(chore->order, "bundle")))
        chore_add_words(chore, "--bundle=claim.bundle");
    chore_run(chore, STDOUT_FILENO);
    return keep_bundle(chore, error);
}

bool chore_drop_bundle(Chore *chore, Error *error)
{
    const char *id = json_text_at(chore->order, "run");
    AUTO_FREE char *path = format(BUNDLES_FOLDER "/%s", id);
    return (is_run_id(id) && unlinkat(chore->state.folder, path, 0) == 0 &&
            write_all(STDOUT_FILENO, "{}", 2)) ||
           fail(error, "there is no such bundle");
}

static bool vet_overseer(const Chore *chore, json_t *overseer, Error *error)
{
    if (!settle_keys(overseer, "overseer", "name|key", error))
        return false;
    PublicKey key;
    const char *pem = json_text_at(overseer, "key");
    if (strstr(pem, "PRIVATE") || !key_from_pem(pem, &key))
        return fail(error, "overseer: key must be the text of their public key, as PEM");
    return chore_write(chore, "overseer.pub", pem, error) &&
           json_object_set_new(overseer, "key", json_string("overseer.pub")) == 0;
}

static bool vet_requirements(const json_t *plan, Error *error)
{
    AUTO_JSON json_t *requirements = as_list(json_at(plan, "evaluations"));
    EACH_JSON (requirement, requirements)
        if (!settle_keys((json_t *)requirement, "evaluations", "suite|max-failure-rate|min-cases",
                         error))
            return false;
    return true;
}

// A ceiling only bounds, so it may name inward hosts as a request may.
static bool vet_ceiling(json_t *holder, Error *error)
{
    json_t *ceiling = json_at(holder, "ceiling");
    AUTO_JSON json_t *rest = json_deep_copy(ceiling);
    static const char *const harmless[] = {"image", "env", "host-port", "no-workspace"};
    for (size_t i = 0; i < COUNT(harmless); i++)
        json_object_del(rest, harmless[i]);
    return !ceiling || portable_check(NULL, rest, true, error);
}

bool chore_propose(Chore *chore, Error *error)
{
    json_t *plan = json_at(chore->order, "plan");
    if (!settle_keys(plan, "plan", TRIAL_KEYS, error) ||
        !vet_overseer(chore, json_at(plan, "overseer"), error) || !vet_requirements(plan, error) ||
        !vet_ceiling(plan, error))
        return false;
    AUTO_JSON json_t *waivers = as_list(json_at(plan, "waivers"));
    EACH_JSON (waiver, waivers)
        if (!settle_keys((json_t *)waiver, "waivers", WAIVER_KEYS, error) ||
            !vet_ceiling((json_t *)waiver, error))
            return false;
    if (!json_at(plan, "ceiling"))
        json_object_set_new(plan, "ceiling", json_object());
    json_object_set_new(json_at(plan, "ceiling"), "no-workspace", json_true());
    chore_add_words(chore, "trial propose trial.yaml --json");
    return chore_write_yaml(chore, "trial.yaml", plan, error);
}

// A file with an unknown plan would propose it, and that plan was not vetted.
bool chore_import(Chore *chore, Error *error)
{
    const json_t *dossier = json_at(chore->order, "dossier");
    AUTO_FREE char *name = copy_text(json_text_at(chore->order, "trial"));
    if (!check_trial_name(&name, error))
        return false;
    AUTO_FREE char *path = format("trials/%s/plan.json", name);
    AUTO_BUFFER Buffer plan = buffer_with_maximum(16 * MIB);
    if (!read_file(chore->state.folder, path, &plan, error) ||
        strcmp(buffer_text(&plan), json_text_at(dossier, "plan")) != 0)
        return fail(error, "the file is not about this trial's plan");
    AUTO_FREE char *text = json_dumps(dossier, JSON_COMPACT);
    chore_add_words(chore, "trial import ./trial.json --json");
    return chore_write(chore, "trial.json", text, error);
}

bool chore_incident(Chore *chore, Error *error)
{
    const char *severity = json_text_at(chore->order, "severity");
    chore_add_words(chore, "trial incident --json");
    if (*severity)
        strings_take(&chore->words, format("--severity=%s", severity));
    if (!chore_add_run(chore, "--run=", "run", error))
        return false;
    strings_add(&chore->words, "--");
    bool ok = chore_add_trial(chore, "", error);
    strings_add(&chore->words, json_text_at(chore->order, "text"));
    return ok;
}
