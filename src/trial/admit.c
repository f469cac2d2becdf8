#include "trial/admit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "record/reader.h"
#include "trial/dates.h"
#include "trial/fittings.h"

static LIST(Need) expected;

void admission_expect(Need need)
{
    *APPEND(&expected) = need;
}

// Yields false. `key` is the policy's, or NULL.
static bool enter_refusal(const Admission *admission, const char *reason, const char *key,
                          Error *error)
{
    Error trouble;
    if (!folder_enter(&admission->folder, "refuse",
                      json_pack("{ss ss ss* so*}", "kind", admission->kind, "reason", reason, "key",
                                key, "midway", admission->has_begun ? json_true() : NULL),
                      &trouble))
        error_append(error, "; and the ledger could not take the refusal: %s", trouble.text);
    return false;
}

static bool is_child_of_lab(void)
{
    AUTO_FREE char *path = format("/proc/%d/comm", getppid());
    AUTO_BUFFER Buffer name = buffer_with_maximum(KIB);
    return read_file(AT_FDCWD, path, &name, &(Error){0}) &&
           strcmp(buffer_text(&name), "cloche-lab\n") == 0;
}

// A hook inherits the variable, and anyone can set it. Unless an evaluation of this trial started
// the run, it is dropped, so that the ledger and the report list the run as one of its own.
static json_t *admitted_parent(const State *state, const char *name)
{
    const char *id = getenv(PART_OF_VARIABLE);
    if (!id || !run_is_live(state, id))
        return NULL;
    AUTO_CLOSE int record = open_beneath(state->runs, id, OPEN_FOLDER);
    AUTO_JSON json_t *start = record < 0 ? NULL : record_first_event(record);
    if (strcmp(json_text_at(start, "trial.name"), name) == 0 &&
        word_is_among(json_text_at(start, "kind"), "eval|sim") && is_child_of_lab())
        return json_incref(start);
    unsetenv(PART_OF_VARIABLE);
    return NULL;
}

bool admission_open(Admission *admission, const State *state, const char *name, const char *kind,
                    Error *error)
{
    TrialFolder *folder = &admission->folder;
    admission->kind = kind;
    EACH (need, &expected)
        *APPEND(&admission->needs) =
            (Need){need->label, json_deep_copy(need->policy), need->is_part};
    admission->parent = strcmp(kind, "run") == 0 ? admitted_parent(state, name) : NULL;
    if (!folder_open(folder, state, name, LOCK_SH, error))
        return false;
    if (!folder_read(folder, error))
        return enter_refusal(admission, "void", NULL, error);
    // Its parent has read the ledger, and an evaluation may have many thousands of parts.
    if (!admission->parent && !folder_check(folder, error))
        return false;
    TrialStatus status = trial_status(&folder->trial);
    if (status == TRIAL_APPROVED)
        return require_separate_keys(state, &folder->trial, error) ||
               enter_refusal(admission, "key", NULL, error);
    AUTO_FREE char *reason = choice_name(TRIAL_STATUSES, (int)status);
    trial_explain(&folder->trial, status, error);
    return enter_refusal(admission, reason, NULL, error);
}

const json_t *admission_ceiling(const Admission *admission)
{
    return json_at(admission->folder.trial.plan, "ceiling");
}

static void drop_scene(json_t *policy, const char *scene)
{
    json_t *shares = json_at(policy, "rw");
    for (size_t i = json_array_size(shares); i--;) {
        AUTO_FREE char *source = share_source(json_string_value(json_array_get(shares, i)));
        if (path_below(scene, source))
            json_array_remove(shares, i);
    }
    if (path_below(scene, json_text_at(policy, "workspace")))
        json_object_del(policy, "workspace");
}

void admission_add(Admission *admission, Need need, const char *scene)
{
    if (expected.count) {
        json_decref(need.policy);
        return;
    }
    if (need.is_part)
        json_object_del(need.policy, "no-output"); // the transcripts hold it
    if (need.is_part && scene && *scene == '/')
        drop_scene(need.policy, scene);
    *APPEND(&admission->needs) = need;
}

void admission_add_read(Admission *admission, const char *path)
{
    AUTO_FREE char *absolute = expand_path(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    strings_take(&admission->reads, real_path(absolute));
}

static void inherit_from(Admission *admission, const json_t *start)
{
    if (json_is_true(json_at(start, "trial.personal_data")))
        replace_text(&admission->heirloom, format("what run %.20s saw", json_text_at(start, "id")));
}

// A replay hands an earlier run's traffic in, and a kept home whatever another run left there.
static void add_inheritance(Admission *admission, const json_t *policy)
{
    AUTO_CLOSE int replayed = open(json_text_at(policy, "replay"), OPEN_FOLDER);
    AUTO_JSON json_t *start = replayed < 0 ? NULL : record_first_event(replayed);
    inherit_from(admission, start);
    if (json_at(policy, "home") &&
        json_is_true(json_at(admission->folder.trial.plan, "data.personal")))
        replace_text(&admission->heirloom, copy_text("its kept home"));
}

// `waivers` is an array of the plan's.
static const char *find_excess(const Admission *admission, const json_t *waivers, Error *error)
{
    AUTO_JSON json_t *ceiling = json_deep_copy(admission_ceiling(admission));
    EACH_JSON (waiver, waivers)
        ceiling_widen(ceiling, waiver);
    EACH (need, &admission->needs) {
        const char *key = ceiling_exceeded(ceiling, need, error);
        if (key && need->label)
            error_prefix(error, "%s", need->label);
        if (key)
            return key;
    }
    return NULL;
}

static int64_t expiry_of(const Trial *trial, const json_t *waiver)
{
    return date_time(trial_expiry(trial, json_text_at(waiver, "name")));
}

// Those that last until then, the longest-lived first.
static json_t *waivers_beyond(const Trial *trial, int64_t time)
{
    json_t *waivers = json_array();
    EACH_JSON (waiver, json_at(trial->plan, "waivers")) {
        size_t place = 0;
        EACH_JSON (other, waivers)
            place += expiry_of(trial, other) >= expiry_of(trial, waiver);
        if (expiry_of(trial, waiver) > time)
            json_array_insert(waivers, place, (json_t *)waiver);
    }
    return waivers;
}

// Keeps only those that the work needs, and of two that would do, the one that lasts longer.
static void drop_needless(const Admission *admission, json_t *waivers)
{
    for (size_t i = json_array_size(waivers); i--;) {
        AUTO_JSON json_t *waiver = json_incref(json_array_get(waivers, i));
        json_array_remove(waivers, i);
        if (find_excess(admission, waivers, &(Error){0}))
            json_array_insert(waivers, i, waiver);
    }
}

static bool refuse_excess(const Admission *admission, const char *key, Error *error)
{
    const Trial *trial = &admission->folder.trial;
    AUTO_JSON json_t *ever = waivers_beyond(trial, 0);
    error_prefix(error, "beyond the ceiling of trial %s", trial->name);
    if (find_excess(admission, ever, &(Error){0}))
        return enter_refusal(admission, "ceiling", key, error);
    drop_needless(admission, ever);
    const char *name = json_text_at(json_array_get(ever, json_array_size(ever) - 1), "name");
    error_append(error, ", or have the overseer extend waiver %s, which expired on %s", name,
                 date_shown(trial_expiry(trial, name)).text);
    return enter_refusal(admission, "waiver", key, error);
}

static json_t *needed_waivers(const Admission *admission, Error *error)
{
    if (!find_excess(admission, NULL, error))
        return json_array();
    AUTO_JSON json_t *waivers = waivers_beyond(&admission->folder.trial, wall_now());
    const char *key = find_excess(admission, waivers, error);
    if (key) {
        refuse_excess(admission, key, error);
        return NULL;
    }
    drop_needless(admission, waivers);
    json_t *names = json_array();
    EACH_JSON (waiver, waivers)
        json_array_append(names, json_at(waiver, "name"));
    return names;
}

static bool sees(const Admission *admission, const char *path)
{
    AUTO_FREE char *real = real_path(path);
    EACH (file, &admission->reads)
        if (path_below(real, *file) || path_below(*file, real))
            return true;
    EACH (need, &admission->needs)
        if (!need->is_direct && policy_shows(need->policy, real))
            return true;
    return false;
}

static const char *find_personal(const Admission *admission)
{
    EACH_JSON (path, json_at(admission->folder.trial.plan, "data.paths"))
        if (json_is_string(path) && sees(admission, json_string_value(path)))
            return json_string_value(path);
    return admission->heirloom;
}

// The name of the waiver that ends first, or NULL if the trial does.
static const char *set_until(Admission *admission, const Trial *trial)
{
    const char *first = NULL;
    admission->until = date_time(trial_expiry(trial, NULL));
    EACH_JSON (name, json_at(admission->stamp, "waivers")) {
        int64_t expiry = date_time(trial_expiry(trial, json_string_value(name)));
        if (expiry < admission->until) {
            admission->until = expiry;
            first = json_string_value(name);
        }
    }
    return first;
}

bool admission_decide(Admission *admission, Error *error)
{
    const Trial *trial = &admission->folder.trial;
    EACH (need, &admission->needs)
        if (!ceiling_fix_image(admission->folder.state, need->policy, error))
            return false;
    AUTO_JSON json_t *waivers = needed_waivers(admission, error);
    inherit_from(admission, admission->parent); // a served model hears every prompt
    EACH (need, &admission->needs)
        add_inheritance(admission, need->policy);
    const char *personal = find_personal(admission);
    if (!waivers)
        return false;
    if (personal && !json_is_true(json_at(trial->plan, "data.personal"))) {
        error_set(error,
                  "trial %s allows no personal data, and this work could read %s; %s"
                  "leave it out and use `cloche data synth`",
                  trial->name, personal, *personal == '/' ? "--hide it, or " : "");
        return enter_refusal(admission, "data", NULL, error);
    }
    const json_t *last = json_array_get(trial->decisions, json_array_size(trial->decisions) - 1);
    json_decref(admission->stamp);
    admission->stamp = json_pack(
        "{ss ss ss ss ss sO sb}", "name", trial->name, "plan_sha256", trial->digest.hex, "overseer",
        key_id(&trial->overseer).hex, "decision", json_text_at(last, "sha256"), "admitted",
        timestamp(wall_now()).text, "waivers", waivers, "personal_data", personal != NULL);
    set_until(admission, trial);
    return true;
}

// A served model is the one part that records its output, and cloche publishes its port.
static void add_run(Admission *admission, const Policy *policy)
{
    const json_t *parent = admission->parent;
    json_t *form = form_without_fittings(policy);
    if (json_is_object(json_at(parent, "plan.serve")) && !policy->no_output)
        json_object_del(form, "publish");
    admission_add(admission, (Need){NULL, form, .is_part = parent != NULL}, getenv(SCENE_VARIABLE));
    admission_add_read(admission, "-");
}

bool admit_run(Admission *admission, const State *state, Policy *policy, bool can_ask, Error *error)
{
    if (!admission_open(admission, state, policy->trial, "run", error))
        return false;
    ceiling_lend(admission_ceiling(admission), policy);
    if (!policy_settle(policy, can_ask, error))
        return false;
    add_run(admission, policy);
    return admission_decide(admission, error);
}

void trial_lend(const State *state, Policy *policy)
{
    AUTO_FOLDER TrialFolder folder = NO_FOLDER;
    Error ignored;
    if (policy->trial && folder_open(&folder, state, policy->trial, 0, &ignored) &&
        folder_read(&folder, &ignored))
        ceiling_lend(json_at(folder.trial.plan, "ceiling"), policy);
}

char *admission_renew(Admission *admission)
{
    const char *name = admission->folder.name;
    AUTO_FOLDER TrialFolder now = NO_FOLDER;
    Error error;
    if (!folder_open(&now, admission->folder.state, name, 0, &error) || !folder_read(&now, &error))
        return copy_text(error.text);
    if (!digest_equal(&now.trial.digest, &admission->folder.trial.digest))
        return format("the plan of trial %s was changed", name);
    const char *waiver = set_until(admission, &now.trial);
    if (wall_now() < admission->until)
        return NULL;
    return waiver ? format("waiver %s of trial %s has expired", waiver, name)
                  : format("trial %s has reached its end", name);
}

bool admission_holds(Admission *admission, Error *error)
{
    AUTO_FOLDER TrialFolder now = NO_FOLDER;
    admission->has_begun = true;
    if (!folder_open(&now, admission->folder.state, admission->folder.name, 0, error) ||
        !folder_read(&now, error))
        return enter_refusal(admission, "void", NULL, error);
    TrialStatus status = trial_status(&now.trial);
    if (status != TRIAL_APPROVED) {
        AUTO_FREE char *reason = choice_name(TRIAL_STATUSES, (int)status);
        trial_explain(&now.trial, status, error);
        return enter_refusal(admission, reason, NULL, error);
    }
    AUTO_FREE char *lapse = wall_now() >= admission->until ? admission_renew(admission) : NULL;
    if (lapse)
        error_set(error, "%s", lapse);
    return !lapse || enter_refusal(admission, "waiver", NULL, error);
}

void admission_close(Admission *admission)
{
    folder_close(&admission->folder);
    EACH (need, &admission->needs)
        json_decref(need->policy);
    free(admission->needs.items);
    strings_free(&admission->reads);
    free(admission->heirloom);
    json_decref(admission->parent);
    json_decref(admission->stamp);
    *admission = (Admission)NO_ADMISSION;
}
