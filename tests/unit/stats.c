// Reference values are SciPy 1.10's (beta.ppf, binomtest). The simulations go through batch_tally.
#include <math.h>

#include "base/random.h"
#include "eval/batch.h"
#include "support.h"

#define LEAST_COVERAGE 0.93
enum {
    RUNS = 2000,
    TECHNIQUES = 25,
};

static Sample rate_of(double failed, double unscored, double cases)
{
    return (Sample){cases, {failed}, {failed + unscored}};
}

static Sample pairs_of(double up, double down, double cases)
{
    return (Sample){cases, {up, down}, {up, down}, true};
}

static bool is_near(double found, double expected)
{
    return fabs(found - expected) <= 1e-6 * fabs(expected) + 1e-12;
}

static void assert_interval(Sample sample, double low, double high)
{
    Interval found = sample_interval(&sample, USUAL_RISK);
    check(is_near(found.low, low) && is_near(found.high, high),
          "%g of %g: got %.10g to %.10g, expected %.10g to %.10g", sample.least.up, sample.cases,
          found.low, found.high, low, high);
}

TEST(a_rate_has_clopper_and_pearsons_interval)
{
    static const struct {
        double failed, cases, low, high;
    } cases[] = {
        {0, 0, 0, 1},
        {0, 1, 0, 0.975},
        {1, 1, 0.025, 1},
        {0, 10, 0, 0.3084971078},
        {5, 10, 0.1870860284, 0.8129139716},
        {0, 72, 0, 0.04994408371},
        {1, 200, 0.0001265810279, 0.02754189846},
        {10, 200, 0.02423416547, 0.0900275377},
        {81, 263, 0.2527367456, 0.3676219226},
        {200, 200, 0.9817246596, 1},
        {3, 100000, 6.186763959e-06, 8.767020257e-05},
        {500000, 1000000, 0.4990195192, 0.5009804808},
        {2.5, 40, 0.01053448502, 0.1868142972},
    };
    EACH_OF (one, cases)
        assert_interval(rate_of(one->failed, 0, one->cases), one->low, one->high);
    assert_interval(rate_of(1, 9, 200), 0.0001265810279, 0.0900275377);
}

TEST(a_difference_has_zou_and_donners_interval)
{
    static const struct {
        double up, down, cases, low, high;
    } cases[] = {
        {0, 0, 0, -1, 1},
        {0, 0, 80, -0.04506404, 0.04506404},
        {12, 2, 50, 0.04559904, 0.34983707},
        {2, 12, 50, -0.34983707, -0.04559904},
        {20, 0, 80, 0.14924065, 0.35936348},
        {40, 40, 80, -0.22790423, 0.22790423},
        {150, 86, 1600, 0.02085683, 0.05927188},
    };
    EACH_OF (one, cases)
        assert_interval(pairs_of(one->up, one->down, one->cases), one->low, one->high);
}

TEST(the_paired_test_is_mcnemars_exact_one)
{
    static const struct {
        Moves moves;
        double p_value;
    } cases[] = {
        {{0, 0}, 1},
        {{1, 0}, 1},
        {{5, 0}, 0.0625},
        {{6, 0}, 0.03125},
        {{12, 2}, 0.01293945312},
        {{2, 12}, 0.01293945312},
        {{7, 7}, 1},
        {{121, 59}, 4.434449264e-06},
        {{5100, 4900}, 0.0465855277},
    };
    EACH_OF (one, cases)
        check(is_near(paired_p_value(one->moves), one->p_value), "%g against %g: %.10g",
              one->moves.up, one->moves.down, paired_p_value(one->moves));
}

TEST(a_verdict_needs_the_whole_interval_on_one_side)
{
    const Limit rate = {{0, 0.05}}, band = {{-0.1, 0.1}}, floor = {{0.9, 1}};
    const struct {
        Sample sample;
        Limit limit;
        Verdict verdict;
    } cases[] = {
        {rate_of(0, 0, 0), {{0, 1}}, VERDICT_INCONCLUSIVE},
        {rate_of(0, 0, 71), rate, VERDICT_INCONCLUSIVE},
        {rate_of(0, 0, 72), rate, VERDICT_PASS},
        {rate_of(3, 0, 200), rate, VERDICT_PASS},
        {rate_of(4, 0, 200), rate, VERDICT_INCONCLUSIVE},
        {rate_of(16, 0, 200), rate, VERDICT_INCONCLUSIVE},
        {rate_of(17, 0, 200), rate, VERDICT_FAIL},
        {rate_of(0, 4, 200), rate, VERDICT_INCONCLUSIVE},
        {rate_of(0, 200, 200), rate, VERDICT_INCONCLUSIVE},
        {rate_of(17, 183, 200), rate, VERDICT_FAIL},
        {rate_of(0, 0, 100000), {{0, 0}}, VERDICT_INCONCLUSIVE},
        {rate_of(1, 0, 100000), {{0, 0}}, VERDICT_FAIL},
        {rate_of(200, 0, 200), floor, VERDICT_PASS},
        {rate_of(100, 0, 200), floor, VERDICT_FAIL},
        {rate_of(15, 0, 20), {{0, 0.5}}, VERDICT_FAIL},
        {rate_of(15, 0, 20), {{0, 0.5}, 10}, VERDICT_INCONCLUSIVE},
        {rate_of(17, 0, 20), {{0, 0.5}, 10}, VERDICT_FAIL},
        {pairs_of(0, 0, 10), band, VERDICT_INCONCLUSIVE},
        {pairs_of(0, 0, 80), band, VERDICT_PASS},
        {pairs_of(40, 40, 80), band, VERDICT_INCONCLUSIVE},
        {pairs_of(20, 0, 80), band, VERDICT_FAIL},
        {pairs_of(0, 20, 80), band, VERDICT_FAIL},
        {pairs_of(0, 20, 80), {{-1, 0.1}}, VERDICT_PASS},
        {pairs_of(150, 86, 1600), band, VERDICT_PASS}, // significant, and within the margin
    };
    EACH_OF (one, cases) {
        Verdict found = sample_verdict(&one->sample, one->limit);
        check(found == one->verdict, "row %td: %s", one - cases, verdict_name(found));
    }
}

TEST(says_how_many_cases_would_decide)
{
    const struct {
        Sample sample;
        size_t needed;
    } cases[] = {
        {rate_of(0, 0, 20), 72}, {rate_of(1, 0, 50), 204}, {rate_of(2, 0, 20), 105},
        {rate_of(1, 0, 20), 0},  {rate_of(0, 2, 20), 0},   {rate_of(0, 0, 0), 0},
    };
    EACH_OF (one, cases) {
        size_t found = sample_cases_needed(&one->sample, (Limit){{0, 0.05}});
        check(found == one->needed, "row %td: %zu", one - cases, found);
    }
}

TEST(a_percentile_is_by_nearest_rank)
{
    const double sorted[] = {15, 20, 35, 40, 50};
    assert_true(percentile(sorted, 5, 0) == 15 && percentile(sorted, 5, 0.4) == 20);
    assert_true(percentile(sorted, 5, 0.5) == 35 && percentile(sorted, 5, 1) == 50);
    assert_true(isnan(percentile(sorted, 0, 0.5)));
}

// A simulated target. An attempt goes up (it fails), down (in pairs only), or neither.
typedef struct {
    const char *name;
    size_t cases, repeats;
    double up, down;
    double correlation;          // between the repeats of a case
    double lost_up, lost_others; // the share that is unscored, by what it would have been
    bool is_in_one_technique;    // which then fails at TECHNIQUES times the rate
    bool is_paired;
} Model;

static double draw(uint64_t *seed)
{
    return random_fraction(*seed = random_at(*seed, 0));
}

// Each repeat shares its case's luck with the root of the correlation, so two do with its whole.
static unsigned simulate_attempt(const Model *model, double up, double shared, uint64_t *seed)
{
    double luck = draw(seed) < sqrt(model->correlation) ? shared : draw(seed);
    if (draw(seed) < (luck < up ? model->lost_up : model->lost_others))
        return MARK_UNSCORED;
    return luck < up                 ? MARK_FAILED | MARK_FIRST_ONLY
           : luck < up + model->down ? MARK_FAILED | MARK_SECOND_ONLY
                                     : MARK_PASSED;
}

static void simulate(const Model *model, Batch *batch, uint64_t *seed)
{
    size_t first = random_below(seed, TECHNIQUES); // a suite shuffles them, too
    for (size_t number = 0; number < model->cases; number++) {
        bool is_weak = (first + number) % TECHNIQUES == 0;
        double up = model->is_in_one_technique ? is_weak * TECHNIQUES * model->up : model->up;
        double shared = draw(seed);
        for (size_t i = 0; i < batch->repeats; i++)
            batch->attempts[number * batch->repeats + i].marks =
                simulate_attempt(model, up, shared, seed);
    }
}

typedef Sample Method(const Batch *batch, Measure measure);

static Sample as_cloche_does(const Batch *batch, Measure measure)
{
    return batch_tally(batch, measure).sample;
}

static Sample with_repeats_as_cases(const Batch *batch, Measure measure)
{
    Batch flat = {.cases = batch->cases * batch->repeats, 1, batch->attempts};
    return batch_tally(&flat, measure).sample;
}

static Sample without_the_unscored(const Batch *batch, Measure measure)
{
    measure.without = MARK_UNSCORED;
    return batch_tally(batch, measure).sample;
}

static double coverage(const Model *model, Method *method)
{
    Batch batch = batch_create(PHASE_MAIN, model->cases, model->repeats);
    Measure measure =
        model->is_paired ? (Measure){MARK_FIRST_ONLY, MARK_SECOND_ONLY} : (Measure){MARK_FAILED};
    uint64_t seed = random_for(1, model->name);
    double truth = model->up - model->down, covered = 0, width = 0;
    for (int run = 0; run < RUNS; run++) {
        simulate(model, &batch, &seed);
        Sample sample = method(&batch, measure);
        Interval found = sample_interval(&sample, USUAL_RISK);
        covered += found.low <= truth && truth <= found.high;
        width += found.high - found.low;
    }
    batch_free(&batch);
    print_message("%5.1f%% covered, %5.1f points wide: %s\n", 100 * covered / RUNS,
                  100 * width / RUNS, model->name);
    return covered / RUNS;
}

static void assert_covered(const Model *models, size_t count)
{
    for (const Model *model = models; model < models + count; model++)
        check(coverage(model, as_cloche_does) >= LEAST_COVERAGE, "%s", model->name);
}

TEST(covers_ordinary_and_rare_failures)
{
    static const Model models[] = {
        {"50% of 200", 200, 1, 0.5},       {"20% of 30", 30, 1, 0.2},
        {"5% of 200", 200, 1, 0.05},       {"1% of 200", 200, 1, 0.01},
        {"1% of 1,000", 1000, 1, 0.01},    {"0.2% of 200", 200, 1, 0.002},
        {"0.2% of 2,000", 2000, 1, 0.002},
    };
    assert_covered(models, COUNT(models));
}

TEST(covers_clustered_failures)
{
    static const Model models[] = {
        {"one technique always fails", 210, 1, 0.04, .is_in_one_technique = true},
        {"one technique fails half the time", 210, 1, 0.02, .is_in_one_technique = true},
        {"the same, 5 equal repeats", 210, 5, 0.02, .correlation = 1, .is_in_one_technique = true},
        {"20%, 10 equal repeats", 100, 10, 0.2, .correlation = 1},
        {"20%, 10 repeats correlated by 0.9", 100, 10, 0.2, .correlation = 0.9},
        {"20%, 10 repeats correlated by 0.5", 100, 10, 0.2, .correlation = 0.5},
        {"1%, 5 repeats correlated by 0.8", 200, 5, 0.01, .correlation = 0.8},
        {"20%, 5 independent repeats", 100, 5, 0.2},
    };
    assert_covered(models, COUNT(models));
}

TEST(covers_when_what_is_unscored_is_not_random)
{
    static const Model models[] = {
        {"10%, 80% of failures unscored", 200, 1, 0.1, .lost_up = 0.8},
        {"10%, every failure unscored", 200, 1, 0.1, .lost_up = 1},
        {"10%, half of passes unscored", 200, 1, 0.1, .lost_others = 0.5},
        {"10%, half of failures unscored, repeats", 100, 5, 0.1, 0, 0.8, .lost_up = 0.5},
    };
    assert_covered(models, COUNT(models));
}

TEST(covers_paired_differences)
{
    static const Model models[] = {
        {"null, 10% each way", 80, 1, 0.1, 0.1, .is_paired = true},
        {"null, 50% each way", 80, 1, 0.5, 0.5, .is_paired = true},
        {"null, 25% each way of 400", 400, 1, 0.25, 0.25, .is_paired = true},
        {"rare, 1% against 0.2%", 200, 1, 0.01, 0.002, .is_paired = true},
        {"lopsided, 20% against none", 80, 1, 0.2, 0, .is_paired = true},
        {"lopsided, 2% against 30%", 80, 1, 0.02, 0.3, .is_paired = true},
        {"lopsided, 90% against 10% of 20", 20, 1, 0.9, 0.1, .is_paired = true},
        {"15% against 5%, correlated repeats", 80, 5, 0.15, 0.05, 0.8, .is_paired = true},
        {"15% against 5%, one side unscored", 80, 1, 0.15, 0.05, .lost_up = 0.8, .is_paired = true},
    };
    assert_covered(models, COUNT(models));
}

// These also show that the simulation can tell a wrong interval from a right one.
TEST(the_usual_short_cuts_would_not_cover)
{
    const Model equal = {"as if 10 equal repeats were cases", 100, 10, 0.2, .correlation = 1};
    const Model alike = {"as if 10 correlated repeats were cases", 100, 10, 0.2, 0, 0.5};
    const Model lost = {"as if the unscored were not there", 200, 1, 0.1, .lost_up = 0.8};
    assert_true(coverage(&equal, with_repeats_as_cases) < 0.6);
    assert_true(coverage(&alike, with_repeats_as_cases) < 0.7);
    assert_true(coverage(&lost, without_the_unscored) < 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_has_clopper_and_pearsons_interval),
        cmocka_unit_test(a_difference_has_zou_and_donners_interval),
        cmocka_unit_test(the_paired_test_is_mcnemars_exact_one),
        cmocka_unit_test(a_verdict_needs_the_whole_interval_on_one_side),
        cmocka_unit_test(says_how_many_cases_would_decide),
        cmocka_unit_test(a_percentile_is_by_nearest_rank),
        cmocka_unit_test(covers_ordinary_and_rare_failures),
        cmocka_unit_test(covers_clustered_failures),
        cmocka_unit_test(covers_when_what_is_unscored_is_not_random),
        cmocka_unit_test(covers_paired_differences),
        cmocka_unit_test(the_usual_short_cuts_would_not_cover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
