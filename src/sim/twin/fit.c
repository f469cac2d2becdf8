// MINPACK's Levenberg-Marquardt knows no bounds, so it moves an angle for each unknown, whose sine
// spans the range.
#include "sim/twin/fit.h"

#include <cminpack.h>
#include <string.h>

#include "base/random.h"
#include "sim/outcome.h"
#include "sim/twin/drive.h"

#define NUDGE 1e-6          // of an angle, for a derivative
#define TOLERANCE 1e-9      // relative, in the cost and in the angles
#define FIRST_STRIDE 0.1    // times the length of the vector of angles
#define BAD_RESIDUAL 1e100  // at a point where the plant fails
#define NEAR_BOUND 1e-4     // of a range
#define CLEAR_OF_BOUND 0.02 // a start on a bound would stay there, since the sine is flat
enum {
    MOST_TRIALS = 100,     // for each start, besides those for derivatives
    MOST_BAD_POINTS = 20,  // for each start
    DRAWS_FOR_A_START = 5, // until one is no bad point
    WIDE_RATIO = 100,
    DIGITS_KEPT = 9,
};

typedef struct {
    Rig *rig;
    const Recording *recording;
    size_t first, end, count; // rows; residuals
    const Unknowns *unknowns;
    double *parameters, *residuals;
    double weights[MOST_PLANT_SIGNALS];
    double best[MOST_UNKNOWNS], best_cost;
    int bad_points;
    Error failure; // the latest
} Fit;

bool unknowns_add(Unknowns *unknowns, const Rig *rig, const Ranges *ranges, const char *key,
                  Error *error)
{
    EACH (range, ranges) {
        Unknown *unknown = &unknowns->items[unknowns->count++];
        unknown->range = range;
        if (!names_find(&rig->plant.parameters, range->at.name, "parameter", &unknown->place,
                        error))
            return scenario_blame(rig->scenario, &range->at, key, error);
    }
    return true;
}

bool fit_check_size(size_t rows, size_t signals, size_t unknowns, Error *error)
{
    if (rows * signals < unknowns)
        return fail(error, "%zu measurements cannot set %zu unknowns; give it more rows",
                    rows * signals, unknowns);
    return rows * signals * unknowns <= LARGEST_FIT ||
           fail(error, "rows times signals times unknowns is over 50 million; give it fewer rows");
}

// Such a range is searched by ratios.
static bool is_wide(const Range *range)
{
    return range->low > 0 && range->high >= WIDE_RATIO * range->low;
}

static double share_of(const Range *range, double value)
{
    return is_wide(range) ? (log(value) - log(range->low)) / (log(range->high) - log(range->low))
                          : (value / 2 - range->low / 2) / (range->high / 2 - range->low / 2);
}

static double value_at(const Range *range, double angle)
{
    double share = (sin(angle) + 1) / 2;
    double value = is_wide(range) ? exp(log(range->low) * (1 - share) + log(range->high) * share)
                                  : range->low * (1 - share) + range->high * share;
    return fmin(fmax(value, range->low), range->high);
}

// A whole turn is added since MINPACK's first stride and its tolerance are relative to the angles.
static double angle_at(double share)
{
    return 2 * M_PI + asin(2 * fmin(fmax(share, CLEAR_OF_BOUND), 1 - CLEAR_OF_BOUND) - 1);
}

bool is_at_bound(const Range *range, double value)
{
    return fabs(share_of(range, value) - 0.5) > 0.5 - NEAR_BOUND;
}

static void note_residuals(size_t row, const double *outputs, void *context)
{
    Fit *job = context;
    const Recording *recording = job->recording;
    const double *real = recording_row(recording, row) + recording->inputs;
    for (size_t i = 0; row >= job->first && i < recording->measured_count; i++) {
        size_t output = recording->measured[i];
        job->residuals[(row - job->first) * recording->measured_count + i] =
            isnan(real[output]) ? 0 : (outputs[output] - real[output]) * job->weights[i];
    }
}

static bool try_point(Fit *job, const double *angles, double *residuals)
{
    for (size_t i = 0; i < job->unknowns->count; i++) {
        const Unknown *unknown = &job->unknowns->items[i];
        job->parameters[unknown->place] = value_at(unknown->range, angles[i]);
    }
    job->residuals = residuals;
    if (!drive(job->rig, job->recording, job->end, job->parameters, note_residuals, job,
               &job->failure)) {
        job->bad_points++;
        return false;
    }
    double cost = enorm((int)job->count, residuals);
    if (cost < job->best_cost) {
        job->best_cost = cost;
        memcpy(job->best, angles, job->unknowns->count * sizeof *angles);
    }
    return true;
}

static bool must_give_up(const Fit *job)
{
    return job->rig->desk->board->is_stopping || job->bad_points >= MOST_BAD_POINTS;
}

// Next to a bad point it looks the other way.
static void differentiate(Fit *job, const double *angles, size_t unknown, const double *residuals,
                          double *slopes)
{
    double moved[MOST_UNKNOWNS];
    memcpy(moved, angles, job->unknowns->count * sizeof *angles);
    for (int side = 1; side >= -1 && !must_give_up(job); side -= 2) {
        moved[unknown] = angles[unknown] + side * NUDGE;
        if (try_point(job, moved, slopes)) {
            for (size_t i = 0; i < job->count; i++)
                slopes[i] = (slopes[i] - residuals[i]) / (side * NUDGE);
            return;
        }
    }
    memset(slopes, 0, job->count * sizeof *slopes);
}

static int answer_minpack(void *context, int count, int unknowns, const double *angles,
                          double *residuals, double *jacobian, int stride, int request)
{
    Fit *job = context;
    job->rig->desk->board->done += request == 1;
    if (request == 1 && !try_point(job, angles, residuals))
        for (int i = 0; i < count; i++)
            residuals[i] = BAD_RESIDUAL;
    for (size_t i = 0; request == 2 && i < (size_t)unknowns; i++)
        differentiate(job, angles, i, residuals, jacobian + i * (size_t)stride);
    return must_give_up(job) ? -1 : 0;
}

static void descend(Fit *job, double *angles, double *residuals)
{
    size_t unknowns = job->unknowns->count;
    AUTO_FREE double *jacobian = allocate(job->count * unknowns * sizeof(double));
    AUTO_FREE double *spare = allocate(job->count * sizeof(double));
    double scales[MOST_UNKNOWNS], work[4][MOST_UNKNOWNS];
    int pivots[MOST_UNKNOWNS], trials, derivatives;
    for (size_t i = 0; i < unknowns; i++)
        scales[i] = 1;
    lmder(answer_minpack, job, (int)job->count, (int)unknowns, angles, residuals, jacobian,
          (int)job->count, TOLERANCE, TOLERANCE, 0, MOST_TRIALS, scales, 2, FIRST_STRIDE, 0,
          &trials, &derivatives, pivots, work[0], work[1], work[2], work[3], spare);
}

// `usual` is NULL for a start that is drawn at once.
static void start_from(Fit *job, uint64_t seed, const double *usual)
{
    AUTO_FREE double *residuals = allocate(job->count * sizeof(double));
    double angles[MOST_UNKNOWNS] = {0};
    job->bad_points = 0;
    for (uint64_t draw = 0; draw < DRAWS_FOR_A_START && !must_give_up(job); draw++) {
        for (size_t i = 0; i < job->unknowns->count; i++)
            angles[i] = angle_at(
                usual && !draw ? usual[i] : random_fraction(random_at(random_at(seed, draw), i)));
        if (try_point(job, angles, residuals)) {
            descend(job, angles, residuals);
            return;
        }
    }
}

// So that no signal counts for more because of its unit.
static double weight_of(const Fit *job, size_t output)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t row = job->first; row < job->end; row++) {
        double value = recording_row(job->recording, row)[job->recording->inputs + output];
        if (isnan(value))
            continue;
        double offset = value - mean;
        mean += offset / ++count;
        squares += offset * (value - mean);
    }
    return squares > 0 ? 1 / sqrt(squares / count) : 1;
}

static double usual_share(const Fit *job, const Unknown *unknown)
{
    double given = job->parameters[unknown->place];
    double share =
        share_of(unknown->range, isnan(given) ? job->rig->plant.defaults[unknown->place] : given);
    return share >= 0 && share <= 1 ? share : 0.5;
}

bool fit(Rig *rig, const Recording *recording, size_t first, size_t end, const Unknowns *unknowns,
         double *parameters, Error *error)
{
    Fit job = {rig,
               recording,
               first,
               end,
               (end - first) * recording->measured_count,
               unknowns,
               parameters,
               .best_cost = INFINITY,
               .failure = {.text = "errors overflow"}};
    Board *board = rig->desk->board;
    int64_t starts = rig->scenario->twin.items->starts;
    double usual[MOST_UNKNOWNS] = {0};
    for (size_t i = 0; i < recording->measured_count; i++)
        job.weights[i] = weight_of(&job, recording->measured[i]);
    for (size_t i = 0; i < unknowns->count; i++)
        usual[i] = usual_share(&job, &unknowns->items[i]);
    board->total = starts * MOST_TRIALS;
    for (int64_t start = 0; start < starts; start++) {
        board->done = start * MOST_TRIALS;
        start_from(&job, random_at(0, (uint64_t)start), start ? NULL : usual);
    }
    board->done = board->total = 0;
    if (board->is_stopping)
        return fail(error, "a person stopped it");
    if (isinf(job.best_cost))
        return fail(error, "no start could be tried: %.900s", job.failure.text);
    for (size_t i = 0; i < unknowns->count; i++) {
        const Range *range = unknowns->items[i].range;
        parameters[unknowns->items[i].place] =
            fmin(fmax(rounded(value_at(range, job.best[i]), DIGITS_KEPT), range->low), range->high);
    }
    return true;
}

bool fit_state(Rig *rig, const Recording *recording, size_t rows, double *parameters, Error *error)
{
    Unknowns state = {0};
    return unknowns_add(&state, rig, &rig->scenario->twin.items->state, "state", error) &&
           (!state.count || fit(rig, recording, 0, rows, &state, parameters, error));
}

json_t *describe_state(const Rig *rig, const double *parameters)
{
    json_t *state = json_object();
    EACH (range, &rig->scenario->twin.items->state)
        json_object_set_new(
            state, range->at.name,
            json_measure(parameters[column_named(&rig->plant.parameters, range->at.name)]));
    return state;
}
