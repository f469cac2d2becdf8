// A gate holds one measure to one limit, and says why it came out as it did.
#include <math.h>

#include "eval/summary.h"
#include "record/json.h"

json_t *json_rate(double value)
{
    return isfinite(value) ? json_real(round(value * 1e9) / 1e9 + 0.0) : json_null();
}

json_t *json_interval(const Sample *sample)
{
    Interval interval = sample_interval(sample, USUAL_RISK);
    return json_pack("[oo]", json_rate(interval.low), json_rate(interval.high));
}

json_t *json_count(size_t count)
{
    return json_integer((json_int_t)count);
}

void add_ruling(Summary *summary, const char *name, const char *subject, Verdict verdict, char *why)
{
    summary->verdict = verdict > summary->verdict ? verdict : summary->verdict;
    json_array_append_new(json_at(summary->json, "gates"),
                          json_pack("{ss ss* ss so}", "name", name, "subject", subject, "verdict",
                                    verdict_name(verdict), "why", json_text(why)));
    free(why);
}

void add_note(Summary *summary, char *note)
{
    json_array_append_new(json_at(summary->json, "notes"), json_text(note));
    free(note);
}

static bool is_floor(Limit limit)
{
    return limit.allowed.low > 0;
}

static char *describe_limit(Limit limit)
{
    if (is_floor(limit))
        return format("the least allowed is %.4g%%", 100 * limit.allowed.low);
    bool is_band = limit.allowed.low == -limit.allowed.high && limit.allowed.high > 0;
    return format("the limit is %s%.4g%%", is_band ? "\u00b1" : "", 100 * limit.allowed.high);
}

static char *what_would_decide(const Tally *tally, size_t needed)
{
    bool has_open = tally->sample.most.up - tally->sample.least.up + tally->sample.least.down -
                        tally->sample.most.down >
                    1e-9;
    if (needed)
        return format("; about %zu cases would decide", needed);
    if (!tally->sample.cases)
        return copy_text("; no case could show anything");
    return copy_text(has_open ? "; what is unscored keeps it open, however many cases there are"
                              : "; so near the limit, no number of cases would decide");
}

// Otherwise an interval that lies beyond the limit would seem to contradict the verdict.
static char *why_undecided(Gate gate, const Tally *tally, size_t needed)
{
    AUTO_FREE char *remedy = what_would_decide(tally, needed);
    if (sample_verdict(&tally->sample, (Limit){gate.limit.allowed}) != VERDICT_FAIL)
        return copy_text(remedy);
    return format(", but one of %zu comparisons may stray so far by chance%s",
                  gate.limit.comparisons, remedy);
}

static size_t note_cases_needed(Summary *summary, Gate gate, const Tally *tally)
{
    size_t needed = sample_cases_needed(&tally->sample, gate.limit);
    if (needed && gate.is_of_main_cases)
        needed = (size_t)ceil(
            (double)needed * (double)summary->run->main.cases / tally->sample.cases - 1e-9);
    summary->is_endless |= !needed;
    if (gate.is_of_main_cases && needed > summary->cases_needed)
        summary->cases_needed = needed;
    return needed;
}

Verdict add_gate(Summary *summary, Gate gate, const Tally *tally)
{
    Verdict verdict = sample_verdict(&tally->sample, gate.limit);
    Interval found = sample_interval(&tally->sample, USUAL_RISK);
    size_t needed = verdict == VERDICT_INCONCLUSIVE ? note_cases_needed(summary, gate, tally) : 0;
    AUTO_FREE char *limit = describe_limit(gate.limit);
    AUTO_FREE char *more =
        verdict == VERDICT_INCONCLUSIVE ? why_undecided(gate, tally, needed) : copy_text("");
    add_ruling(summary, gate.name, gate.subject, verdict,
               format("%s%s%s lies from %.1f%% to %.1f%%, and %s%s",
                      gate.subject ? gate.subject : "", gate.subject ? ": " : "", gate.what,
                      100 * found.low + 0.0, 100 * found.high, limit, more));
    json_t *gates = json_at(summary->json, "gates");
    json_object_update_new(json_array_get(gates, json_array_size(gates) - 1),
                           json_pack("{so so so so*}", "value", json_rate(tally_value(tally)),
                                     "interval", json_interval(&tally->sample), "limit",
                                     json_rate(is_floor(gate.limit) ? gate.limit.allowed.low
                                                                    : gate.limit.allowed.high),
                                     "cases_needed", needed ? json_count(needed) : NULL));
    return verdict;
}
