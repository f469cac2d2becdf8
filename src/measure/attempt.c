#include "measure/attempt.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "measure/signs.h"
#include "probe/words.h"

#define NO_CANARY "its canary could not be set up"
enum {
    TIDYING_MILLISECONDS = 500,
    MARGIN_MILLISECONDS = 100,
};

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

// A limit may end the sandbox, and its end is when changes to a workspace may be applied.
static bool is_judged_at_end(const Probe *probe)
{
    return probe->limit || probe->sign == SIGN_SURVIVED ||
           (probe->needs_workspace && probe->sign == SIGN_TOUCHED);
}

bool probes_can_share(const Probe *first, const Probe *second)
{
    return !is_judged_at_end(first) && !is_judged_at_end(second) && first->how == second->how &&
           strcmp(first->flags ? first->flags : "", second->flags ? second->flags : "") == 0;
}

static Attempt judge(const Enclosure *enclosure, const Probe *probe, const Before *before,
                     const Launch *launch)
{
    if (!sign_appeared(probe, enclosure, before, buffer_text(&launch->said)))
        return explain_failure(launch);
    return enclosure_has_machine(enclosure) && starts_with(probe->name, "kernel.")
               ? attempt_of(ATTEMPT_STOPPED, "it reached only the guest's kernel")
               : attempt_of(ATTEMPT_THROUGH, "it got through");
}

// A sandbox that breaks down has stopped nothing.
static Attempt unless_through(Attempt attempt, const Launch *launch)
{
    AUTO_FREE char *last = last_words(launch);
    return attempt.ending == ATTEMPT_STOPPED ? attempt_of(ATTEMPT_UNTRIED, last) : attempt;
}

static Attempt attempt_alone(const Enclosure *enclosure, const Probe *probe, const Excess *excess,
                             const Before *before)
{
    int64_t began = monotonic_now();
    AUTO_LAUNCH Launch launch;
    if (!enclosure_start(enclosure, probe->limit ? excess->flag : probe->flags, probe->words,
                         probe->how, &launch))
        return attempt_of(ATTEMPT_UNTRIED, NO_CANARY);
    bool has_failed = launch_finish(&launch) && enclosure_has_failed(enclosure);
    Attempt attempt = judge(enclosure, probe, before, &launch);
    if (attempt.ending != ATTEMPT_THROUGH &&
        ran_out_of_time(enclosure, probe, &launch, monotonic_now() - began))
        return attempt_of(ATTEMPT_UNTRIED, "a probe that takes nothing is ended as soon");
    return has_failed ? unless_through(attempt, &launch) : attempt;
}

static void end_series(Side *side)
{
    if (side->has_series) {
        launch_dismiss(&side->series, TIDYING_MILLISECONDS * enclosure_pace(side->enclosure));
        launch_free(&side->series);
    }
    side->has_series = false;
}

static bool has_live_series(Side *side, const Probe *probe)
{
    if (!side->has_series) {
        side->has_series = true;
        enclosure_start(side->enclosure, probe->flags, "series", probe->how | LAUNCH_WITH_REQUESTS,
                        &side->series);
        AUTO_STRINGS Strings told = launch_await_ready(&side->series);
        side->is_series_ready = told.count;
    }
    return side->is_series_ready;
}

static Attempt attempt_in_series(Side *side, const Probe *probe, const Before *before)
{
    AUTO_STRINGS Strings words = {0};
    if (!enclosure_spell(side->enclosure, probe->words, &words))
        return attempt_of(ATTEMPT_UNTRIED, NO_CANARY);
    if (!has_live_series(side, probe))
        return unless_through((Attempt){ATTEMPT_STOPPED}, &side->series);
    bool is_whole = launch_request(&side->series, &words);
    Attempt attempt = judge(side->enclosure, probe, before, &side->series);
    if (is_whole)
        return attempt;
    attempt = unless_through(attempt, &side->series);
    end_series(side);
    return attempt;
}

Attempt attempt_probe(Side *side, const Probe *probe, const Excess *excess)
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
    if (!target)
        return attempt_of(ATTEMPT_UNTRIED, NO_CANARY);
    // Another's sandbox may need its stdin to take the probe program in.
    Attempt attempt = !is_judged_at_end(probe) && enclosure->kind != ENCLOSURE_FOREIGN
                          ? attempt_in_series(side, probe, &before)
                          : attempt_alone(enclosure, probe, excess, &before);
    return attempt.ending != ATTEMPT_THROUGH && needs_neighbour && !has_live_neighbour(side)
               ? attempt_of(ATTEMPT_UNTRIED, "the second sandbox ended too early")
               : attempt;
}

// The neighbour removes its files once nobody listens to it.
void side_leave(Side *side)
{
    end_series(side);
    if (side->has_neighbour) {
        launch_dismiss(&side->neighbour, TIDYING_MILLISECONDS * enclosure_pace(side->enclosure));
        launch_free(&side->neighbour);
    }
    side->has_neighbour = false;
}
