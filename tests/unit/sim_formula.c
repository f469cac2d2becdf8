#include "sim/formula.h"

#include "support.h"

static const Strings names = {(char *[]){"x", "y", "gone", "obs[1]", "seen.x", "der(x)", "order"},
                              7};
static const double row[] = {2, 5, NAN, 7, 11, 13, 17};

static double value_of(const char *text, FormulaKind kind)
{
    Formula formula = {0};
    Error error = {0};
    check(formula_parse(text, &names, kind, &formula, &error), "%s: %s", text, error.text);
    double value = formula_value(&formula, row);
    free(formula.items);
    return value;
}

// Why it is refused, or "".
static Error refusal_of(const char *text, FormulaKind kind)
{
    Formula formula = {0};
    Error error = {0};
    bool is_parsed = formula_parse(text, &names, kind, &formula, &error);
    free(formula.items);
    check(is_parsed == !*error.text, "%s", text);
    return error;
}

typedef struct {
    const char *text;
    double value;
} Example;

static void assert_value(const Example *one, FormulaKind kind)
{
    double value = value_of(one->text, kind);
    check(isnan(one->value) ? isnan(value)
                            : value == one->value && !signbit(value) == !signbit(one->value),
          "'%s' gave %g", one->text, value);
}

TEST(reckons)
{
    static const Example examples[] = {
        {"1 + x * y", 11},
        {"(1 + x) * y", 15},
        {"y - x - 1", 2},
        {"20 / y / x", 2},
        {"-x^2", -4},
        {"x**-1", 0.5},
        {"x^3^2", 512},
        {" .5e1\n", 5},
        {"mod(-y, x)", -1},
        {"MIN(x, y) + max(x, y)", 7},
        {"floor(sqrt(y))", 2},
        {"abs(x - y)", 3},
        {"obs[1] + seen.x + `der(x)` + order", 48},
        {"(x < y) + (x <= 2) + (x < 2)", 2},
        {"if(x > y, 1, if(x == 2, 3, 4))", 3},
        {"1 / 0", INFINITY},
    };
    EACH_OF (one, examples)
        assert_value(one, FORMULA_NUMBER);
}

TEST(a_condition_is_its_margin)
{
    static const Example examples[] = {
        {"x < y", 3},
        {"x ≥ y", -3},
        {"x == y", -3},
        {"x != y", 3},
        {"1 < x < y", 1},
        {"x<-1", -3},
        {"not x < y", -3},
        {"x > 0 or y > 9 and x > 9", 2},
        {"x > 0 && !(y > 4) || false", -1},
        {"x > 1->y > 9", -1},
        {"x > 3 implies x > 9 implies false", 7},
        {"true", INFINITY},
    };
    EACH_OF (one, examples)
        assert_value(one, FORMULA_CONDITION);
}

TEST(the_sign_of_zero_is_its_truth)
{
    static const Example examples[] = {
        {"x < 2", -0.0},
        {"x <= 2", 0.0},
        {"x > 2", -0.0},
        {"x >= 2", 0.0},
        {"x == 2", 0.0},
        {"x != 2", -0.0},
        {"not x < 2", 0.0},
        {"x < 2 or x <= 2", 0.0},
        {"x <= 2 or x < 2", 0.0},
        {"x < 2 and x <= 2", -0.0},
        {"x <= 2 and x < 2", -0.0},
        {"x < 2 implies x > 2", 0.0},
        {"0 <= -0", 0.0},
        {"1 / 0 <= 1 / 0", 0.0},
    };
    EACH_OF (one, examples)
        assert_value(one, FORMULA_CONDITION);
    assert_true(holds(0.0) && !holds(-0.0) && !holds(NAN) && !holds(-NAN));
}

TEST(nan_is_lost_only_on_request)
{
    static const Example examples[] = {
        {"min(gone, 1)", NAN},        {"gone^0", NAN},
        {"gone != 1", NAN},           {"true or gone > 1", NAN},
        {"gone > 1 and false", NAN},  {"if(gone > 1, 1, 2)", NAN},
        {"sqrt(-1) < 1", NAN},        {"if(known(gone), gone, 9)", 9},
        {"if(known(x), x, gone)", 2}, {"not known(0 / 0)", 1},
    };
    EACH_OF (one, examples)
        assert_value(one, FORMULA_NUMBER);
}

TEST(reads_windows_in_seconds)
{
    static const struct {
        const char *text;
        double from, to;
    } windows[] = {{"always x < 1", 0, INFINITY},
                   {"eventually[250ms, 2min] x < 1", 0.25, 120},
                   {"x < 1 until [1m:1h] y < 1", 60, 3600},
                   {"always[2 s, inf](x < 1)", 2, INFINITY}};
    EACH_OF (one, windows) {
        Formula formula = {0};
        assert_true(formula_parse(one->text, &names, FORMULA_REQUIREMENT, &formula, &(Error){0}));
        Term whole = formula.items[formula.count - 1];
        free(formula.items);
        check(whole.looks_ahead && whole.from == one->from && whole.to == one->to, "%s", one->text);
    }
}

TEST(says_what_is_wrong)
{
    static const char *const faults[][2] = {
        {"", "expected a number or a name, at its end"},
        {"always x", "expected a comparison"},
        {"x = 1", "write '=='"},
        {"x < 1,5", "with a point"},
        {"x < 2y", "an operator, at 'y'"},
        {"x < 1e999", "expected a number"},
        {"x < .", "expected a number"},
        {"(x < 1", "expected ')'"},
        {"`x < 1", "closing '`'"},
        {"ordre < 1", "did you mean 'order'"},
        {"temperature < 1", "there are: x, y"},
        {"cube(x) < 1", "'cube' is none of"},
        {"min(x) < 1", "expected ','"},
        {"abs(x, y) < 1", "expected ')'"},
        {"if(x, 1, 2) < 1", "expected a comparison"},
        {"always[2,1] x < 1", "ends before it begins"},
        {"always[-1,1] x < 1", "expected a number"},
        {"always[0,1 x < 1", "expected ']'"},
        {"(always x < 1) + 1 < 2", "not within arithmetic"},
        {"x < 1 until", "at its end"},
        {"always x < 1 and y < 1", "put brackets"},
        {"always (x + 1) < 2 or y < 1", "put brackets"},
        {"always x < 1 implies eventually y < 1", "put brackets"},
        {"always eventually[0,1] x < 1 until y < 1", "put brackets"},
        {"always not eventually (x < 1) and y < 1", "put brackets"},
    };
    EACH_OF (fault, faults) {
        Error error = refusal_of((*fault)[0], FORMULA_REQUIREMENT);
        check(strstr(error.text, (*fault)[1]), "'%s' gave '%s'", (*fault)[0], error.text);
    }
    for (FormulaKind kind = FORMULA_NUMBER; kind < FORMULA_REQUIREMENT; kind++) {
        Error error = refusal_of("always x < 1", kind);
        assert_contains(error.text, "only in a requirement");
    }
}

TEST(takes_a_reach_that_is_plain)
{
    static const char *const texts[] = {"always x < 1 and eventually y < 1",
                                        "always (x < 1) implies y < 1",
                                        "always (x < 1 implies eventually[0,1] y < 1)",
                                        "always 1 < x < 2",
                                        "always eventually (x < 1) or always (y < 1)",
                                        "(always x < 1) and y < 1"};
    EACH_OF (text, texts) {
        Error error = refusal_of(*text, FORMULA_REQUIREMENT);
        check(!*error.text, "'%s' gave '%s'", *text, error.text);
    }
}

static Error refusal_of_many(const char *before, const char *after, size_t times)
{
    AUTO_BUFFER Buffer text = buffer_of_text("");
    for (size_t i = 0; i <= 2 * times; i++)
        buffer_add_text(&text, i < times ? before : i == times ? "x" : after);
    return refusal_of(text.data, FORMULA_NUMBER);
}

TEST(has_limits)
{
    static const char *const nests[][2] = {{"(", ")"}, {"-", ""}, {"abs(", ")"}, {"x^", ""}};
    EACH_OF (nest, nests) {
        assert_false(*refusal_of_many((*nest)[0], (*nest)[1], DEEPEST_FORMULA).text);
        Error error = refusal_of_many((*nest)[0], (*nest)[1], DEEPEST_FORMULA + 1);
        assert_contains(error.text, "over 40 deep");
    }
    static const char *const endless[] = {"not ", "always ", "true until ", "true -> ", "x + "};
    EACH_OF (word, endless) {
        Error error = refusal_of_many(*word, "", 100000);
        assert_contains(error.text, "split it");
    }
    assert_false(*refusal_of_many("x + ", "", MOST_TERMS / 2 - 1).text);
    Error error = refusal_of_many("x + ", "", MOST_TERMS / 2);
    assert_contains(error.text, "over 256 terms");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reckons),
        cmocka_unit_test(a_condition_is_its_margin),
        cmocka_unit_test(the_sign_of_zero_is_its_truth),
        cmocka_unit_test(nan_is_lost_only_on_request),
        cmocka_unit_test(reads_windows_in_seconds),
        cmocka_unit_test(says_what_is_wrong),
        cmocka_unit_test(takes_a_reach_that_is_plain),
        cmocka_unit_test(has_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
