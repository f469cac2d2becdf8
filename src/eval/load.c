// Quality, errors and latency at each rate of arrivals.
#include <math.h>

#include "base/clock.h"
#include "eval/summary.h"
#include "record/json.h"

#define SLOW_SHARE 0.05

typedef LIST(double) Times;

// Failed requests are counted too: leaving them out would flatter an overloaded server.
static json_t *describe_latency(const Batch *step)
{
    static const struct {
        const char *name;
        double share;
    } ranks[] = {{"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}, {"max", 1}};
    Times times = {0};
    for (size_t i = 0; i < step->cases; i++)
        if (step->attempts[i].marks)
            *APPEND(&times) = round(step->attempts[i].milliseconds * 100.0) / 100;
    SORT(&times, compare_doubles);
    json_t *json = json_object();
    for (size_t i = 0; i < COUNT(ranks); i++)
        json_object_set_new(json, ranks[i].name,
                            json_rate(percentile(times.items, times.count, ranks[i].share)));
    free(times.items);
    return json;
}

// The share of cases that ended in an error or an empty reply or, with a `limit`, took longer than
// that.
static Tally tally_trouble(const Batch *step, int64_t limit)
{
    Tally tally = {0};
    for (const Attempt *attempt = step->attempts; attempt < step->attempts + step->cases;
         attempt++) {
        bool is_bad = attempt->marks & (MARK_ERROR | MARK_EMPTY) ||
                      (limit && attempt->milliseconds > (double)limit / MILLISECOND);
        sample_add(&tally.sample, (Interval){is_bad, is_bad || !attempt->marks});
        tally.hits += is_bad;
        tally.scored += attempt->marks != 0;
    }
    tally.moves.up = (double)tally.hits;
    return tally;
}

static void judge_step(Summary *summary, const Batch *step, const Tally *quality,
                       const Tally *errors)
{
    const SuitePlan *plan = summary->run->plan;
    const Load *load = plan->load.items;
    size_t steps = summary->run->load.count;
    AUTO_FREE char *subject = format("at %g a second", step->rate);
    Limit allowed = {{0, plan->max_failure_rate.value}, steps};
    // A step is often too short to show a low rate, so it counts only against the suite.
    if (plan->max_failure_rate.is_set && sample_verdict(&quality->sample, allowed) == VERDICT_FAIL)
        add_gate(summary, (Gate){"load", subject, "the failure rate", allowed}, quality);
    if (load->max_error_rate.is_set)
        add_gate(
            summary,
            (Gate){"load", subject, "the error rate", {{0, load->max_error_rate.value}, steps}},
            errors);
    else if (errors->hits > step->cases / 20)
        add_note(summary, format("%s, %zu of %zu cases got no answer; max-error-rate gates on that",
                                 subject, errors->hits, step->cases));
    Tally slow = tally_trouble(step, load->max_p95);
    if (load->max_p95)
        add_gate(summary,
                 (Gate){"load", subject, "the share slower than max-p95", {{0, SLOW_SHARE}, steps}},
                 &slow);
}

void add_load(Summary *summary)
{
    json_t *steps = json_array();
    json_object_set_new(summary->json, "load", steps);
    EACH (step, &summary->run->load) {
        Tally quality = batch_tally(step, (Measure){MARK_FAILED});
        Tally errors = tally_trouble(step, 0);
        double answered =
            (double)step->played * (errors.scored - (double)errors.hits) / (double)step->cases;
        json_array_append_new(
            steps,
            json_pack(
                "{sf so so so so so so so}", "rate", step->rate, "cases", json_count(step->cases),
                "failed", json_count(quality.hits), "errors", json_count(errors.hits),
                "failure_rate", json_rate(tally_value(&quality)), "interval",
                json_interval(&quality.sample), "completed_per_second",
                json_rate(step->played ? answered * (double)SECOND / (double)step->elapsed : NAN),
                "latency_ms", describe_latency(step)));
        judge_step(summary, step, &quality, &errors);
    }
}
