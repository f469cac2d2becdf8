#include "sim/formula.h"

static double lesser(double left, double right)
{
    return is_lower(right, left) ? right : left;
}

static double margin(double low, double high, double when_equal)
{
    return low == high ? when_equal : high - low;
}

double term_value(const Term *term, const double *values, const double *row)
{
    if (term->op == OP_SIGNAL)
        return row[term->of[0]];
    if (term->op == OP_NUMBER || term->op == OP_TRUTH)
        return term->number;
    double left = values[term->of[0]], right = values[term->of[1]];
    switch (term->op) {
    case OP_ADD:
        return left + right;
    case OP_SUBTRACT:
        return left - right;
    case OP_MULTIPLY:
        return left * right;
    case OP_DIVIDE:
        return left / right;
    case OP_CALL:
        return isnan(left) || isnan(right) ? NAN
               : term->of_one              ? term->of_one(left)
                                           : term->of_two(left, right);
    case OP_IF:
        return isnan(left) ? NAN : holds(left) ? right : values[term->of[2]];
    case OP_COUNT:
        return isnan(left) ? NAN : (double)holds(left);
    case OP_KNOWN:
        return isnan(left) ? -INFINITY : INFINITY;
    case OP_BELOW:
        return margin(left, right, -0.0);
    case OP_AT_MOST:
        return margin(left, right, 0.0);
    case OP_EQUAL:
        return left == right ? 0.0 : -fabs(left - right);
    case OP_AND:
        return lesser(left, right);
    case OP_OR:
        return -lesser(-left, -right);
    default:
        return -left;
    }
}

double formula_value(const Formula *formula, const double *row)
{
    double values[MOST_TERMS];
    double last = NAN;
    for (size_t i = 0; i < formula->count; i++)
        last = values[i] = term_value(&formula->items[i], values, row);
    return last;
}

bool formula_reads(const Formula *formula, size_t first, size_t end)
{
    EACH (term, formula)
        if (term->op == OP_SIGNAL && term->of[0] >= first && term->of[0] < end)
            return true;
    return false;
}
