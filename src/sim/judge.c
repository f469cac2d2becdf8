// Holds a trace to the scenario's requirements.
#include <string.h>

#include "sim/monitor.h"
#include "sim/outcome.h"
#include "sim/play.h"

typedef struct {
    const Rig *rig;
    double *row;
    Monitor *monitors[MOST_PARTS];
    Margin margins[MOST_PARTS];
} Judging;

static void see_row(int64_t step, const double *row, void *context)
{
    Judging *judging = context;
    memcpy(judging->row, row, judging->rig->variables * sizeof(double));
    for (size_t i = 0; i < judging->rig->requirements.count; i++)
        judging->margins[i] = monitor_take(judging->monitors[i], step, judging->row);
}

static json_t *judge_one(const Scenario *scenario, const Binding *given, Margin margin,
                         bool is_whole, json_t *result)
{
    double robustness = margin.robustness, at = time_of_step(scenario, margin.step);
    const char *name = given->at.name;
    Verdict verdict = !is_whole || isnan(robustness) || robustness == INFINITY
                          ? VERDICT_INCONCLUSIVE
                      : holds(robustness) ? VERDICT_PASS
                                          : VERDICT_FAIL;
    if (verdict == VERDICT_FAIL && isinf(robustness))
        verdict_lower(result, verdict, "%s was still due when the run ended", name);
    else if (verdict == VERDICT_FAIL)
        verdict_lower(result, verdict, "%s is broken by %.4g at %.9g s", name, fabs(robustness),
                      at);
    else if (is_whole && isnan(robustness))
        verdict_lower(result, verdict, "%s has no value at %.9g s", name, at);
    else if (is_whole)
        verdict_lower(result, verdict, "%s was never put to the test", name);
    return json_pack("{so so ss so sf}", "name", json_text(name), "formula",
                     json_text(given->text ? given->text : name), "verdict", verdict_name(verdict),
                     "robustness", json_measure(robustness), "at", at);
}

bool judge_trace(const Rig *rig, const Trace *trace, const double *values, bool is_whole,
                 json_t *result, Error *error)
{
    const Scenario *scenario = rig->scenario;
    AUTO_FREE double *row = allocate(rig->names.count * sizeof(double));
    Judging judging = {rig, row};
    size_t count = rig->requirements.count;
    memcpy(row + rig->variables, values, rig_variable_count(rig) * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        judging.monitors[i] = monitor_create(&rig->requirements.items[i].formula,
                                             time_of_step(scenario, 1), trace->rows - 1);
        judging.margins[i].robustness = NAN;
    }
    bool ok = !count || trace_each(trace, true, see_row, &judging, error);
    json_t *requirements = json_array();
    double least = NAN;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(requirements, judge_one(scenario, &scenario->requirements.items[i],
                                                      judging.margins[i], is_whole, result));
        least = fmin(least, judging.margins[i].robustness);
        monitor_free(judging.monitors[i]);
    }
    if (!count && is_whole)
        verdict_lower(result, VERDICT_INCONCLUSIVE,
                      "it has no `requirements`, so nothing was tested");
    json_object_update_new(result,
                           json_pack("{so so}", "robustness", json_measure(is_whole ? least : NAN),
                                     "requirements", requirements));
    return ok;
}
