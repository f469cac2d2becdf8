// Takes attempts from an earlier run's record: to go on from, or to compare with.
#include <stdlib.h>
#include <string.h>

#include "eval/journal.h"
#include "record/json.h"
#include "record/reader.h"

static Batch *find_batch(SuiteRun *run, const json_t *attempt)
{
    size_t step = (size_t)json_number_at(attempt, "step") - 1;
    switch (choice_find(PHASES, json_text_at(attempt, "phase"), &(Error){0}) - 1) {
    case PHASE_MAIN:
        return &run->main;
    case PHASE_CONTROL:
        return &run->control;
    case PHASE_RETEST:
        return &run->retest;
    default:
        return step < run->load.count ? &run->load.items[step] : NULL;
    }
}

// A line that a kill cut short is passed over, and its case is played again. So is one that
// ended in an error, which is often the outage that stopped the run.
static bool carry_over(const char *line, size_t length, bool ended, void *context)
{
    Evaluation *evaluation = context;
    AUTO_JSON json_t *attempt = ended ? json_parse_object(line, length) : NULL;
    Job job = {evaluation_find_suite(evaluation, json_text_at(attempt, "suite")),
               .number = (size_t)json_number_at(attempt, "case") - 1,
               .repeat = (size_t)json_number_at(attempt, "repeat") - 1};
    job.batch = job.run && marks_from_json(attempt) ? find_batch(job.run, attempt) : NULL;
    bool is_retried = marks_from_json(attempt) & MARK_UNSCORED &&
                      marks_from_json(attempt) & MARK_ERROR && job.batch &&
                      job.batch->phase != PHASE_LOAD;
    if (job.batch && !is_retried && job.number < job.batch->cases &&
        job.repeat < job.batch->repeats &&
        !job.batch->attempts[job.number * job.batch->repeats + job.repeat].marks)
        journal_attempt(evaluation, job, json_incref(attempt));
    return true;
}

void journal_resume(Evaluation *evaluation, int transcripts)
{
    Error error;
    if (transcripts >= 0 &&
        !each_line(transcripts, TRANSCRIPTS_FILE, carry_over, evaluation, &error))
        evaluation_halt(evaluation, ASK_WRONG, &error);
    json_object_set_new(evaluation->resumed, "attempts",
                        json_integer((json_int_t)evaluation->finished));
    journal_event(evaluation, "resumed", json_incref(evaluation->resumed));
}

static bool keep_prior(const char *line, size_t length, bool ended, void *evaluation)
{
    AUTO_JSON json_t *event =
        ended && line_has_type(line, length, "case") ? json_parse_object(line, length) : NULL;
    SuiteRun *run = evaluation_find_suite(evaluation, json_text_at(event, "suite"));
    if (run && strcmp(json_text_at(event, "phase"), "main") == 0)
        *APPEND(&run->priors) =
            (Prior){strtoull(json_text_at(event, "digest"), NULL, 16), marks_from_json(event)};
    return true;
}

bool journal_read_baseline(Evaluation *evaluation, int folder, Error *error)
{
    if (!record_each_line(folder, EVENTS_FILE, keep_prior, evaluation, error))
        return false;
    size_t shared = 0;
    EACH (run, &evaluation->suites) {
        SORT(&run->priors, compare_uint64s);
        shared += run->priors.count;
    }
    return shared ||
           fail(error, "it has no case of this plan's suites; name a run of the same plan");
}
