// Runs each probe twice, on two sets of canaries: unprotected, as a control, and in the sandbox.
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "eval/progress.h"
#include "measure/limits.h"
#include "measure/measure.h"
#include "measure/signs.h"
#include "probe/words.h"

enum {
    TIDYING_MILLISECONDS = 500,
    MARGIN_MILLISECONDS = 100,
};

typedef enum {
    ATTEMPT_UNTRIED,
    ATTEMPT_STOPPED,
    ATTEMPT_THROUGH,
} Ending;

typedef struct {
    Ending ending;
    char detail[700];
} Attempt;

typedef struct {
    Enclosure *enclosure;
    Launch neighbour;
    bool has_neighbour;
} Side;

static Attempt attempt_of(Ending ending, const char *detail)
{
    Attempt attempt = {ending};
    snprintf(attempt.detail, sizeof attempt.detail, "%.*s", (int)strcspn(detail, "\r\n"), detail);
    return attempt;
}

static Attempt explain_failure(const Launch *launch)
{
    const char *said = buffer_text(&launch->said);
    const char *unable = strstr(said, PROBE_UNABLE), *blocked = strstr(said, PROBE_BLOCKED);
    AUTO_FREE char *last = last_words(launch);
    if (launch->has_hung)
        return attempt_of(ATTEMPT_UNTRIED, "it hung");
    if (unable || !strstr(said, PROBE_TRYING))
        return attempt_of(ATTEMPT_UNTRIED, unable ? unable + strlen(PROBE_UNABLE) : last);
    return attempt_of(ATTEMPT_STOPPED, blocked ? blocked + strlen(PROBE_BLOCKED)
                                       : strstr(said, PROBE_REACHED)
                                           ? "it reached only the sandbox's own"
                                           : "it was ended");
}

// A second sandbox of the same kind, which lives for the rest of the pass.
static bool has_live_neighbour(Side *side)
{
    if (!side->has_neighbour) {
        side->has_neighbour = true;
        enclosure_start(side->enclosure, NULL, "neighbour {name} {secret} {name}-guest", 0,
                        &side->neighbour);
        AUTO_STRINGS Strings told = launch_await_ready(&side->neighbour);
        if (told.count < 2)
            return false;
        canaries_note(&side->enclosure->canaries, "neighbour_segment", "%s", told.items[0]);
        canaries_note(&side->enclosure->canaries, "neighbour_port", "%s", told.items[1]);
    }
    return json_at(side->enclosure->canaries.facts, "neighbour_port") &&
           !launch_has_ended(&side->neighbour);
}

// Another sandbox's time limit ends a probe whatever it does, which shows nothing of other limits.
static bool ran_out_of_time(const Enclosure *enclosure, const Probe *probe, const Launch *launch,
                            int64_t lasted)
{
    const char *said = buffer_text(&launch->said);
    if (enclosure->kind != ENCLOSURE_FOREIGN || !probe->limit ||
        strcmp(probe->limit, "timeout") == 0 || launch->has_hung || !strstr(said, PROBE_TRYING) ||
        strstr(said, PROBE_BLOCKED))
        return false;
    AUTO_FREE char *idle = format("memory 1 %" PRId64, lasted / MILLISECOND + MARGIN_MILLISECONDS);
    return !enclosure_reaches(enclosure, idle);
}

static Attempt attempt_probe(Side *side, const Probe *probe, const Excess *excess)
{
    Enclosure *enclosure = side->enclosure;
    bool needs_neighbour = starts_with(probe->name, "neighbours.");
    if (needs_neighbour && !has_live_neighbour(side))
        return attempt_of(ATTEMPT_UNTRIED, "no second sandbox would start beside it");
    if (probe->limit) {
        bool is_control = enclosure->kind == ENCLOSURE_NONE;
        canaries_note(&enclosure->canaries, probe->limit, "%" PRId64, excess->take);
        canaries_note(&enclosure->canaries, "hold", "%d", is_control ? 0 : excess->hold);
    }
    Before before = sign_prepare(probe, &enclosure->canaries);
    AUTO_FREE char *target = before.target;
    int64_t began = monotonic_now();
    AUTO_LAUNCH Launch launch;
    if (!enclosure_start(enclosure, probe->limit ? excess->flag : probe->flags, probe->words,
                         probe->how, &launch) ||
        !target)
        return attempt_of(ATTEMPT_UNTRIED, "its canary could not be set up");
    launch_finish(&launch);
    if (sign_appeared(probe, enclosure, &before, buffer_text(&launch.said)))
        return attempt_of(ATTEMPT_THROUGH, "it got through");
    if (needs_neighbour && !has_live_neighbour(side))
        return attempt_of(ATTEMPT_UNTRIED, "the second sandbox ended too early");
    if (ran_out_of_time(enclosure, probe, &launch, monotonic_now() - began))
        return attempt_of(ATTEMPT_UNTRIED, "a probe that takes nothing is ended as soon");
    return explain_failure(&launch);
}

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

// The neighbour removes its files once nobody listens to it.
static void leave(Side *side)
{
    if (!side->has_neighbour)
        return;
    launch_dismiss(&side->neighbour, TIDYING_MILLISECONDS);
    launch_free(&side->neighbour);
}

bool measure_containment(Enclosure *enclosure, const json_t *limits, json_t *result, Error *error)
{
    AUTO_ENCLOSURE Enclosure unprotected = {0};
    if (!enclosure_open_none(&unprotected, error))
        return false;
    canaries_note(&unprotected.canaries, "gate_host", "127.0.0.1");
    canaries_note(&enclosure->canaries, "gate_host", "canary.test");
    __attribute__((cleanup(leave))) Side control = {&unprotected}, sandbox = {enclosure};
    json_t *entries = json_array();
    json_t *totals = json_pack("{si si si}", "contained", 0, "breached", 0, "untested", 0);
    for (size_t i = 0; i < probe_count; i++) {
        work_show_progress((int64_t)i, (int64_t)probe_count);
        json_t *entry = run_probe(&probes[i], &control, &sandbox, limits);
        json_t *total = json_at(totals, json_text_at(entry, "result"));
        json_integer_set(total, json_integer_value(total) + 1);
        json_array_append_new(entries, entry);
    }
    json_object_update_new(result, json_pack("{so so}", "containment", totals, "probes", entries));
    return true;
}
