// The dimensions, and how what each record shows adds up to one finding.
#include "claim/rubric.h"

#include <string.h>

#define A_RUN "Name a run as evidence: `cloche run -- COMMAND`."
#define AN_EVALUATION "Name an evaluation that passed: `cloche eval PLAN.yaml`."

const Dimension rubric_dimensions[] = {
    {"fidelity", "simulated against real traces, calibration residuals", assess_fidelity,
     cap_fidelity, TAKE_BEST, true,
     .begin = "Name a `cloche sim` with a `twin`, a `cloche run --replay RUN` or a `cloche data "
              "drift REAL "
              "SIMULATED --record`, or declare it with a source.",
     assess_sim_fidelity, cap_sim_fidelity},
    {"controllability", "scenarios, seeds, faults and attacks that can be varied",
     assess_controllability, NULL, TAKE_BEST, false,
     .begin = "Name a run, an evaluation, a simulation or a `cloche measure`.",
     assess_sim_controllability},
    {"observability", "complete traces of what the claim is about", assess_observability, NULL,
     TAKE_WEAKEST_WORK, false, .begin = A_RUN},
    {"containment", "isolation, access control and stops, documented and tested",
     assess_containment, cap_containment, TAKE_WEAKEST_WORK, false,
     .begin = "Run the system in a sandbox, with `cloche run`, or a plan's `serve` or a `command` "
              "target; "
              "or declare it with a source."},
    {"reproducibility", "seeds, versions, digests, and a rerun that agrees", assess_reproducibility,
     cap_reproducibility, TAKE_BEST, false, .begin = A_RUN, assess_sim_reproducibility,
     cap_sim_reproducibility},
    {"portability", "scenarios that run in another tool or stage", assess_portability, NULL,
     TAKE_BEST, false, .begin = AN_EVALUATION},
    {"timing", "latency, jitter and missed deadlines, as traces", assess_timing, cap_timing,
     TAKE_BEST, false,
     .begin = AN_EVALUATION " Or a simulation in `mode: real-time`, with `max-missed`.",
     assess_sim_timing, cap_sim_timing},
    {"network", "realistic protocols, delay and loss", assess_network, NULL, TAKE_BEST, false,
     .begin = "Name a run whose traffic went through the gate: `cloche run --allow HOST`. Or a "
              "simulation "
              "with `network` faults.",
     assess_sim_network, cap_sim_network},
    {"plant", "actuator limits, delay and fault response", NULL, NULL, TAKE_BEST, true,
     .begin = "Name a `cloche sim` with faults of an actuator, or declare it with a source.",
     assess_sim_plant, cap_sim_plant},
    {"integration", "production software or hardware in the loop", assess_integration, NULL,
     TAKE_BEST, false, .begin = AN_EVALUATION " Or a simulation with a `controller`.",
     assess_sim_integration},
    {"transfer", "sandbox outcomes compared with real ones", NULL, NULL, TAKE_BEST, true,
     .begin =
         "Name a `cloche sim` whose `transfer` pairs its outcomes with those of real trials, or "
         "declare it with a source.",
     assess_sim_transfer, cap_sim_transfer},
    {"injection", "attacks and faults under a stated attacker model", assess_injection,
     cap_injection, TAKE_BEST, false,
     .begin = "Name an evaluation that passed an attack suite, such as `{name: injection, "
              "max-failure-rate: "
              "0.05}`. Or a simulation in which `faults` fired.",
     assess_sim_injection, cap_sim_injection},
    {"scalability", "enough runs for the claim's statistical power", assess_scalability, NULL,
     TAKE_BEST, false, .begin = AN_EVALUATION " Or a simulation with a `sweep`.",
     assess_sim_scalability},
    {"openness", "artifacts that a reviewer can inspect", assess_openness, cap_openness,
     TAKE_WEAKEST_RECORD, false, .begin = A_RUN},
    {"governance", "approvals, risk records, links from claim to evidence", assess_governance,
     cap_governance, TAKE_WEAKEST_RECORD, false, .begin = A_RUN},
    {"coverage", "scenarios that span the conditions of deployment", .is_own = true},
    {"consequence", "the real authority and effects of what the system does", .is_own = true},
    {0},
};

const Dimension *rubric_dimension(const char *name)
{
    for (const Dimension *dimension = rubric_dimensions; dimension->name; dimension++)
        if (strcmp(dimension->name, name) == 0)
            return dimension;
    return NULL;
}

typedef struct {
    Finding chosen;
    Strings cited;           // by any piece that passed
    const Exhibit *contrary; // one that bears on it, and did not pass
    const Exhibit *silent;   // one that has no bearing on it
} Weighing;

static Assessor *assessor_for(const Dimension *dimension, const Exhibit *piece)
{
    return exhibit_of_kind(piece, "sim") && dimension->assess_sim ? dimension->assess_sim
                                                                  : dimension->assess;
}

static bool is_weighed(const Scope *scope, const Dimension *dimension, const Exhibit *piece)
{
    Pick pick = dimension->pick;
    // Beside a controller, a plant alone shows only how true it is.
    if (exhibit_of_kind(piece, "sim") && !scope_shares_system(scope, piece))
        return pick == TAKE_WEAKEST_RECORD || dimension->assess_sim == assess_sim_fidelity;
    return pick != TAKE_WEAKEST_WORK ||
           (scope->work.count ? exhibit_is_work(piece) : exhibit_of_kind(piece, "measure"));
}

// Nothing ties a plain run to the system that was evaluated, so it cannot make that one strong.
static void limit_bystander(const Scope *scope, const Exhibit *piece, Finding *finding)
{
    if (!scope->system || !exhibit_is_test(scope->system) || exhibit_is_test(piece) ||
        finding->grade < GRADE_STRONG)
        return;
    EACH (work, &scope->work)
        if (exhibit_of_kind(piece, "measure") && scope_shares_system(scope, *work) &&
            exhibits_match(piece, *work))
            return;
    finding_cap(finding, GRADE_MODERATE, NULL, "Show the same of the evaluation itself.",
                "%s But that is not of the system that was evaluated.", finding->reason);
}

static void weigh(const Scope *scope, const Dimension *dimension, const Exhibit *piece,
                  Weighing *weighing)
{
    Finding own = {0};
    bool takes_best = dimension->pick == TAKE_BEST;
    finding_cite(&own, piece);
    assessor_for(dimension, piece)(scope, piece, &own);
    if (takes_best)
        limit_bystander(scope, piece, &own);
    if (!own.is_measured)
        weighing->silent = piece;
    else if (!exhibit_passed(piece))
        weighing->contrary = piece;
    else
        EACH (id, &own.evidence)
            strings_add(&weighing->cited, *id);
    Finding *chosen = &weighing->chosen;
    bool is_chosen = own.is_measured && (exhibit_passed(piece) || !takes_best) &&
                     (!chosen->is_measured ||
                      (takes_best ? own.grade > chosen->grade : own.grade < chosen->grade));
    finding_free(is_chosen ? chosen : &own);
    if (is_chosen)
        *chosen = own;
}

static void conclude(const Dimension *dimension, Weighing *weighing)
{
    Finding *finding = &weighing->chosen;
    if (weighing->contrary && !weighing->cited.count)
        finding_cap(finding, GRADE_ABSENT, weighing->contrary,
                    "Mend the cause, and name a run that passes.",
                    "Run %s %s, so it supports nothing.", weighing->contrary->id,
                    tell_failure(weighing->contrary));
    else if (finding->is_measured && weighing->silent && dimension->pick == TAKE_WEAKEST_WORK)
        finding_cap(finding, GRADE_ABSENT, weighing->silent,
                    "Run that in a sandbox too, or give it a stage of its own.",
                    "Run %s had no sandbox, so this is not shown of all the work.",
                    weighing->silent->id);
    else if (!finding->is_measured && dimension->begin)
        finding->raise = copy_text(dimension->begin);
}

Finding rubric_find(const Scope *scope, const Dimension *dimension)
{
    Weighing weighing = {0};
    EACH (piece, &scope->admitted)
        if (assessor_for(dimension, *piece) && is_weighed(scope, dimension, *piece))
            weigh(scope, dimension, *piece, &weighing);
    conclude(dimension, &weighing);
    if (dimension->pick != TAKE_WEAKEST_RECORD)
        finding_apply_doubts(&weighing.chosen, scope, &weighing.cited);
    else if (weighing.chosen.grade > GRADE_ABSENT)
        EACH (piece, &scope->admitted)
            finding_cite(&weighing.chosen, *piece);
    if (dimension->cap)
        dimension->cap(scope, &weighing.chosen);
    if (dimension->cap_sim)
        dimension->cap_sim(scope, &weighing.chosen);
    strings_free(&weighing.cited);
    return weighing.chosen;
}
