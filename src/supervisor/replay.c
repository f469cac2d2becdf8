#include "supervisor/replay.h"

#include <stdlib.h>

#include "base/say.h"
#include "jail/gate_link.h"
#include "record/reader.h"
#include "record/trust.h"
#include "record/verify.h"

static bool require_whole(const State *state, const Network *network, const RunRef *run,
                          Error *error)
{
    TrustedKeys trusted = {0};
    bool ok = trust_load(state, &(Strings){0}, &trusted, error);
    EACH (path, &network->replay_key)
        ok = ok && key_load_public(*path, APPEND(&trusted), error);
    Verification result = ok ? record_verify(run->folder, run->in_state ? run->id : NULL, &trusted)
                             : (Verification){0};
    if (result.problems.count)
        ok = fail(error, "%s does not verify: %s%s", run->path, result.problems.items[0],
                  *result.statement.run || run->in_state
                      ? ""
                      : "; for a record from elsewhere, name its signer with --replay-key PEM");
    else if (strings_has(&result.erased, EXCHANGES_FILE))
        ok = fail(error, "run %s's exchanges were erased; record them again", run->id);
    verification_free(&result);
    free(trusted.items);
    return ok;
}

static bool adopt_value(Policy *policy, const char *key, const char *value, Error *error)
{
    const Field *field = field_find(policy_fields, key);
    return strings_has((const Strings *)((const char *)policy + field->offset), value) ||
           field_set(field, policy, value, error);
}

// No connection leaves during a replay, so these grant nothing.
static bool adopt_hosts(const json_t *recorded, Policy *policy, Error *error)
{
    static const char *const keys[] = {"allow", "host-port", "rule", "secret"};
    bool ok = true;
    size_t index;
    const json_t *value;
    for (size_t i = 0; i < COUNT(keys); i++)
        json_array_foreach (json_object_get(recorded, keys[i]), index, value)
            ok = ok && (!json_is_string(value) ||
                        adopt_value(policy, keys[i], json_string_value(value), error));
    json_array_foreach (json_object_get(recorded, "mock"), index, value)
        ok = ok && adopt_value(policy, "allow", json_text_at(value, "host"), error);
    return ok;
}

static void note_gaps(const json_t *totals, Network *network)
{
    size_t index;
    const json_t *host;
    json_array_foreach (json_at(totals, "hosts"), index, host)
        if (json_number_at(host, "denials"))
            strings_add(&network->replayed.denied_hosts, json_text_at(host, "host"));
    network->replayed.is_truncated = json_is_true(json_at(totals, "recording_truncated"));
    if (network->replayed.is_truncated)
        say("the recording was cut off at its limit, so this replay lacks the rest");
}

// A replay stands for the run that it replayed, so that `--replay last` can be repeated.
static bool adopt(const State *state, Policy *policy, bool may_follow, Error *error)
{
    __attribute__((cleanup(run_ref_free))) RunRef run = {.folder = -1};
    AUTO_JSON json_t *summary = state_find_run(state, policy->network.replay, &run, error) &&
                                        require_whole(state, &policy->network, &run, error)
                                    ? record_summary(run.folder, false, error)
                                    : NULL;
    if (!summary)
        return false;
    bool has_exchanges = json_is_true(json_at(summary, "policy.record-net"));
    const char *earlier = json_text_at(summary, "policy.replay");
    if (!has_exchanges && !(may_follow && *earlier))
        return fail(error, "run %s kept no exchanges; name one that ran with --record-net", run.id);
    replace_text(&policy->network.replay, copy_text(has_exchanges ? run.path : earlier));
    if (!has_exchanges)
        return adopt(state, policy, false, error);
    note_gaps(json_at(summary, "network"), &policy->network);
    return adopt_hosts(json_at(summary, "policy"), policy, error);
}

bool replay_adopt(const State *state, Policy *policy, Error *error)
{
    return !policy->network.replay || adopt(state, policy, true, error) ||
           fail_within(error, "replay");
}
