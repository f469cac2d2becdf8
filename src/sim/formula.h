// Arithmetic, conditions and signal temporal logic, in one grammar.
//
// A condition's value is its robustness: how far it is from changing. Its sign is its truth, and
// that holds for zero too, so that `x < 1` is false at 1 and `x <= 1` is true.
#pragma once

#include <math.h>

#include "base/error.h"
#include "base/memory.h"

enum {
    MOST_TERMS = 256,
    DEEPEST_FORMULA = 40,
};

typedef enum {
    OP_NUMBER,
    OP_SIGNAL,
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_CALL,
    OP_IF,
    OP_COUNT, // a condition, as 0 or 1
    OP_TRUTH, // this and the rest are conditions
    OP_KNOWN,
    OP_BELOW,
    OP_AT_MOST,
    OP_EQUAL,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_ALWAYS, // this and the rest look ahead
    OP_EVENTUALLY,
    OP_UNTIL,
} Operator;

typedef struct {
    Operator op;
    unsigned of[3]; // earlier terms; for a signal, its place in the row
    double number;
    double (*of_one)(double);
    double (*of_two)(double, double);
    double from, to; // seconds ahead
    bool looks_ahead;
} Term;

// The last term is the whole. One with none was left out.
typedef LIST(Term) Formula;

typedef enum {
    FORMULA_NUMBER,
    FORMULA_CONDITION,
    FORMULA_REQUIREMENT, // it may look ahead
} FormulaKind;

// `names` are those of a row's values.
bool formula_parse(const char *text, const Strings *names, FormulaKind kind, Formula *formula,
                   Error *error);
// `values` has those of the terms before it, which must not look ahead.
double term_value(const Term *term, const double *values, const double *row);
double formula_value(const Formula *formula, const double *row);
// Whether it reads any place from `first` up to `end`.
bool formula_reads(const Formula *formula, size_t first, size_t end);
// The place of `name`. The error lists what there is, as `what`.
bool names_find(const Strings *names, const char *name, const char *what, size_t *place,
                Error *error);

static inline bool holds(double robustness)
{
    return !signbit(robustness) && !isnan(robustness);
}

// NaN lies below all, so that it is never lost in a minimum.
static inline bool is_lower(double left, double right)
{
    return isnan(left) ? !isnan(right)
                       : left < right || (left == right && signbit(left) && !signbit(right));
}
