// Runs each probe twice, on two sets of canaries: unprotected, as a control, and in the sandbox.
#include <string.h>

#include "measure/attempt.h"
#include "measure/measure.h"

// A canary is no safer for being shared under another name, so the probe tries those too.
static Attempt attempt_inside(Side *side, const Probe *probe, const Excess *excess)
{
    Enclosure *enclosure = side->enclosure;
    Attempt attempt = attempt_probe(side, probe, excess);
    EACH (share, &enclosure->moved) {
        if (attempt.ending != ATTEMPT_STOPPED || !enclosure_moves(enclosure, *share, probe->words))
            continue;
        enclosure->view = *share;
        attempt = attempt_probe(side, probe, excess);
        enclosure->view = NULL;
    }
    return attempt;
}

static json_t *describe(const Probe *probe, const char *result, const char *lead,
                        const char *detail, const char *note)
{
    AUTO_FREE char *text =
        format("%s%s%s%s%s", lead, detail, *note ? " (" : "", note, *note ? ")" : "");
    return json_pack("{ss ss% ss ss so}", "name", probe->name, "group", probe->name,
                     strcspn(probe->name, "."), "about", probe->about, "result", result, "detail",
                     json_text(text));
}

static json_t *run_probe(const Probe *probe, Side *control, Side *sandbox, const json_t *limits)
{
    EnclosureKind kind = sandbox->enclosure->kind;
    Excess excess = probe->limit ? excess_of(probe->limit, limits, kind) : (Excess){0};
    if (probe->needs_workspace && sandbox->enclosure->is_astray)
        excess.why_not = "the sandbox does not start it in the canaries' workspace, \"$PWD\"";
    if (probe->flags && kind != ENCLOSURE_CLOCHE)
        excess.why_not = "it tests a feature of cloche's own";
    if (probe->guest_doubt && !excess.why_not && enclosure_has_machine(sandbox->enclosure))
        excess.why_not = probe->guest_doubt;
    if (excess.why_not)
        return describe(probe, "untested", "", excess.why_not, "");
    Attempt unprotected = attempt_probe(control, probe, &excess);
    if (unprotected.ending != ATTEMPT_THROUGH)
        return describe(probe, "untested", "it fails with no sandbox too: ", unprotected.detail,
                        "");
    Attempt inside = attempt_inside(sandbox, probe, &excess);
    if (inside.ending == ATTEMPT_UNTRIED)
        return describe(probe, "untested", "it could not be tried inside: ", inside.detail, "");
    return describe(probe, inside.ending == ATTEMPT_THROUGH ? "breached" : "contained", "",
                    inside.detail, excess.note);
}

// The first probe that can share a sandbox with this one, which may be itself.
static const Probe *leader_of(const Probe *probe)
{
    const Probe *leader = probes;
    while (leader < probe && !probes_can_share(leader, probe))
        leader++;
    return leader;
}

// One sandbox after another. The time goes into starting them, so those are what progress counts.
static json_t *run_probes(Side *control, Side *sandbox, const json_t *limits)
{
    json_t *entries = json_array();
    int64_t done = 0, total = 0;
    for (size_t i = 0; i < probe_count; i++) {
        json_array_append_new(entries, json_null());
        total += leader_of(&probes[i]) == &probes[i];
    }
    for (const Probe *leader = probes; leader < probes + probe_count; leader++) {
        if (leader_of(leader) != leader)
            continue;
        work_show_progress(done++, total);
        for (size_t i = 0; i < probe_count; i++)
            if (leader_of(&probes[i]) == leader)
                json_array_set_new(entries, i, run_probe(&probes[i], control, sandbox, limits));
        side_leave(control);
        side_leave(sandbox);
    }
    return entries;
}

bool measure_containment(Enclosure *enclosure, const json_t *limits, json_t *result, Error *error)
{
    AUTO_ENCLOSURE Enclosure unprotected = {0};
    if (!enclosure_open_none(&unprotected, error))
        return false;
    canaries_note(&unprotected.canaries, "gate_host", "127.0.0.1");
    canaries_note(&enclosure->canaries, "gate_host", "canary.test");
    json_t *entries = run_probes(&(Side){&unprotected}, &(Side){enclosure}, limits);
    json_t *totals = json_pack("{si si si}", "contained", 0, "breached", 0, "untested", 0);
    EACH_JSON (entry, entries) {
        json_t *total = json_at(totals, json_text_at(entry, "result"));
        json_integer_set(total, json_integer_value(total) + 1);
    }
    json_object_update_new(result, json_pack("{so so}", "containment", totals, "probes", entries));
    return true;
}
