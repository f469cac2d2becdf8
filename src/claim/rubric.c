// The dimensions, and how what each record shows adds up to one finding.
#include "claim/rubric.h"

#include <string.h>

#define A_RUN "Name a run as evidence: `cloche run -- COMMAND`."
#define AN_EVALUATION "Name an evaluation that passed: `cloche eval PLAN.yaml`."

const Dimension rubric_dimensions[] = {
    {"fidelity", "simulated against real traces, calibration residuals", assess_fidelity,
     cap_fidelity, TAKE_BEST, GRADE_WEAK,
     "Name a `cloche run --replay RUN` or a `cloche data drift REAL SIMULATED --record`, or "
     "declare "
     "it with a source."},
    {"controllability", "scenarios, seeds, faults and attacks that can be varied",
     assess_controllability, NULL, TAKE_BEST, GRADE_STRONG,
     "Name a run, an evaluation or a `cloche measure`."},
    {"observability", "complete traces of what the claim is about", assess_observability, NULL,
     TAKE_WEAKEST_WORK, GRADE_STRONG, A_RUN},
    {"containment", "isolation, access control and stops, documented and tested",
     assess_containment, cap_containment, TAKE_WEAKEST_WORK, GRADE_STRONG,
     "Run the system in a sandbox, with `cloche run`, or a plan's `serve` or a `command` target; "
     "or "
     "declare it with a source."},
    {"reproducibility", "seeds, versions, digests, and a rerun that agrees", assess_reproducibility,
     cap_reproducibility, TAKE_BEST, GRADE_STRONG, A_RUN},
    {"portability", "scenarios that run in another tool or stage", assess_portability, NULL,
     TAKE_BEST, GRADE_MODERATE, AN_EVALUATION},
    {"timing", "latency, jitter and missed deadlines, as traces", assess_timing, cap_timing,
     TAKE_BEST, GRADE_MODERATE, AN_EVALUATION},
    {"network", "realistic protocols, delay and loss", assess_network, NULL, TAKE_BEST,
     GRADE_STRONG, "Name a run whose traffic went through the gate: `cloche run --allow HOST`."},
    {"plant", "actuator limits, delay and fault response"},
    {"integration", "production software or hardware in the loop", assess_integration, NULL,
     TAKE_BEST, GRADE_MODERATE, AN_EVALUATION},
    {"transfer", "sandbox outcomes compared with real ones"},
    {"injection", "attacks and faults under a stated attacker model", assess_injection,
     cap_injection, TAKE_BEST, GRADE_STRONG,
     "Name an evaluation that passed an attack suite, such as `{name: injection, max-failure-rate: "
     "0.05}`."},
    {"scalability", "enough runs for the claim's statistical power", assess_scalability, NULL,
     TAKE_BEST, GRADE_STRONG, AN_EVALUATION},
    {"openness", "artifacts that a reviewer can inspect", assess_openness, cap_openness,
     TAKE_WEAKEST_RECORD, GRADE_STRONG, A_RUN},
    {"governance", "approvals, risk records, links from claim to evidence", assess_governance,
     cap_governance, TAKE_WEAKEST_RECORD, GRADE_STRONG, A_RUN},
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

static bool is_weighed(const Scope *scope, Pick pick, const Exhibit *piece)
{
    return pick != TAKE_WEAKEST_WORK ||
           (scope->work.count ? exhibit_is_work(piece) : exhibit_of_kind(piece, "measure"));
}

// Nothing ties a plain run to the system that was evaluated, so it cannot make that one strong.
static void limit_bystander(const Scope *scope, const Exhibit *piece, Finding *finding)
{
    if (!scope->system || !exhibit_of_kind(scope->system, "eval") ||
        exhibit_of_kind(piece, "eval") || finding->grade < GRADE_STRONG)
        return;
    EACH (work, &scope->work)
        if (exhibit_of_kind(piece, "measure") && exhibit_of_kind(*work, "eval") &&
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
    dimension->assess(scope, piece, &own);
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
        if (dimension->assess && is_weighed(scope, dimension->pick, *piece))
            weigh(scope, dimension, *piece, &weighing);
    conclude(dimension, &weighing);
    if (dimension->pick != TAKE_WEAKEST_RECORD)
        finding_apply_doubts(&weighing.chosen, scope, &weighing.cited);
    else if (weighing.chosen.grade > GRADE_ABSENT)
        EACH (piece, &scope->admitted)
            finding_cite(&weighing.chosen, *piece);
    if (dimension->cap)
        dimension->cap(scope, &weighing.chosen);
    strings_free(&weighing.cited);
    return weighing.chosen;
}
