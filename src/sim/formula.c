// Each rule of the grammar yields the place of its term. After a failure they all yield 0.
#include "sim/formula.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define NO_BREAK_SPACE "\u00a0" // as text from a page or a document has

typedef struct {
    const char *at;
    const char *opened, *closed; // around the brackets that closed last
    const Strings *names;
    Formula *formula;
    int depth;
    Error *error;
    bool has_failed;
} Parser;

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {{"abs", fabs},       {"sqrt", sqrt},      {"exp", exp},        {"log", log},
                 {"sin", sin},        {"cos", cos},        {"tanh", tanh},      {"floor", floor},
                 {"min", NULL, fmin}, {"max", NULL, fmax}, {"mod", NULL, fmod}, {"pow", NULL, pow}};

static unsigned give_up(Parser *parser, const char *why)
{
    if (!parser->has_failed)
        error_set(parser->error, "%s%s%.20s%s", why, *parser->at ? ", at '" : ", at its end",
                  parser->at, *parser->at ? "'" : "");
    parser->has_failed = true;
    return 0;
}

static bool is_name_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

static void skip_blanks(Parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
    while (starts_with(parser->at, NO_BREAK_SPACE)) {
        parser->at += strlen(NO_BREAK_SPACE);
        parser->at += strspn(parser->at, " \t\r\n");
    }
}

// `spellings` is as in "and &&".
static bool take(Parser *parser, const char *spellings)
{
    for (const char *word = spellings; *word && !parser->has_failed; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (strncasecmp(parser->at, word, length) == 0 &&
            !(isalpha((unsigned char)*word) && is_name_letter(parser->at[length]))) {
            parser->at += length;
            skip_blanks(parser);
            return true;
        }
        word += length;
    }
    return false;
}

static void expect(Parser *parser, const char *spelling)
{
    AUTO_FREE char *why = format("expected '%.1s'", spelling);
    if (!take(parser, spelling))
        give_up(parser, why);
}

static unsigned add(Parser *parser, Term term)
{
    Formula *formula = parser->formula;
    if (formula->count == MOST_TERMS)
        give_up(parser, "it has over 256 terms; split it");
    if (parser->has_failed)
        return 0;
    bool has_operands = term.op != OP_NUMBER && term.op != OP_SIGNAL && term.op != OP_TRUTH;
    term.looks_ahead =
        term.op >= OP_ALWAYS || (has_operands && (formula->items[term.of[0]].looks_ahead ||
                                                  formula->items[term.of[1]].looks_ahead));
    *APPEND(formula) = term;
    return (unsigned)formula->count - 1;
}

static unsigned join(Parser *parser, Operator op, unsigned left, unsigned right)
{
    return add(parser, (Term){op, {left, right}});
}

static unsigned as_condition(Parser *parser, unsigned place)
{
    return parser->has_failed || parser->formula->items[place].op >= OP_TRUTH
               ? place
               : give_up(parser, "expected a comparison, such as '< 5'");
}

static unsigned as_present(Parser *parser, unsigned place)
{
    return parser->has_failed || !parser->formula->items[place].looks_ahead
               ? place
               : give_up(parser, "always, eventually and until can stand only in a requirement, "
                                 "and not within arithmetic");
}

static unsigned as_number(Parser *parser, unsigned place)
{
    return parser->has_failed || parser->formula->items[place].op < OP_TRUTH
               ? place
               : join(parser, OP_COUNT, as_present(parser, place), place);
}

typedef unsigned Rule(Parser *parser);
static Rule implication, signed_factor, prefixed;

static unsigned deeper(Parser *parser, Rule *rule)
{
    if (parser->has_failed || parser->depth == DEEPEST_FORMULA)
        return give_up(parser, "it is nested over 40 deep; split it");
    parser->depth++;
    unsigned place = rule(parser);
    parser->depth--;
    return place;
}

static double number(Parser *parser)
{
    char *end = NULL;
    double value =
        isdigit((unsigned char)*parser->at) || *parser->at == '.' ? strtod(parser->at, &end) : NAN;
    if (!end || end == parser->at || !isfinite(value))
        return give_up(parser, "expected a number");
    parser->at = end;
    skip_blanks(parser);
    return value;
}

static unsigned further_argument(Parser *parser)
{
    expect(parser, ",");
    return as_number(parser, deeper(parser, implication));
}

static unsigned call(Parser *parser, const char *name)
{
    Term term = {strcasecmp(name, "if") == 0      ? OP_IF
                 : strcasecmp(name, "known") == 0 ? OP_KNOWN
                                                  : OP_CALL};
    for (size_t i = 0; i < COUNT(functions); i++)
        if (strcasecmp(name, functions[i].name) == 0)
            term = (Term){OP_CALL, .of_one = functions[i].of_one, .of_two = functions[i].of_two};
    if (term.op == OP_CALL && !term.of_one && !term.of_two) {
        AUTO_FREE char *why = format("'%.40s' is none of always, eventually, not, if, known, abs, "
                                     "sqrt, exp, log, sin, cos, tanh, floor, min, max, mod and pow",
                                     name);
        return give_up(parser, why);
    }
    unsigned first = deeper(parser, implication);
    term.of[0] = term.op == OP_IF ? as_present(parser, as_condition(parser, first))
                                  : as_number(parser, first);
    term.of[1] = term.of_one || term.op == OP_KNOWN ? term.of[0] : further_argument(parser);
    term.of[2] = term.op == OP_IF ? further_argument(parser) : 0;
    expect(parser, ")");
    return add(parser, term);
}

static size_t name_length(const char *at)
{
    size_t length = 0;
    for (;;) {
        while (is_name_letter(at[length]))
            length++;
        size_t digits = at[length] == '[' ? strspn(at + length + 1, "0123456789") : 0;
        if (!digits || at[length + 1 + digits] != ']')
            return length;
        length += digits + 2;
    }
}

static unsigned named(Parser *parser)
{
    bool is_quoted = *parser->at == '`';
    size_t length = is_quoted ? strcspn(parser->at + 1, "`") : name_length(parser->at), place;
    if (!length || (is_quoted && !parser->at[length + 1]))
        return give_up(parser,
                       is_quoted ? "expected a closing '`'" : "expected a number or a name");
    AUTO_FREE char *name = format("%.*s", (int)length, parser->at + is_quoted);
    parser->at += length + (is_quoted ? 2 : 0);
    skip_blanks(parser);
    if (!is_quoted && take(parser, "("))
        return call(parser, name);
    parser->has_failed |= !names_find(parser->names, name, "signal", &place, parser->error);
    return parser->has_failed ? 0 : add(parser, (Term){OP_SIGNAL, {(unsigned)place}});
}

static unsigned primary(Parser *parser)
{
    const char *start = parser->at;
    if (take(parser, "(")) {
        unsigned inner = deeper(parser, implication);
        expect(parser, ")");
        parser->opened = start;
        parser->closed = parser->at;
        return inner;
    }
    if (take(parser, "true"))
        return add(parser, (Term){OP_TRUTH, .number = INFINITY});
    if (take(parser, "false"))
        return add(parser, (Term){OP_TRUTH, .number = -INFINITY});
    if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
        return add(parser, (Term){OP_NUMBER, .number = number(parser)});
    return parser->has_failed ? 0 : named(parser);
}

static unsigned signed_factor(Parser *parser)
{
    if (take(parser, "-")) {
        unsigned inner = as_number(parser, deeper(parser, signed_factor));
        return join(parser, OP_NEGATE, inner, inner);
    }
    take(parser, "+");
    unsigned base = primary(parser);
    if (!take(parser, "^ **"))
        return base;
    base = as_number(parser, base);
    unsigned exponent = as_number(parser, deeper(parser, signed_factor));
    return add(parser, (Term){OP_CALL, {base, exponent}, .of_two = pow});
}

static unsigned reckon(Parser *parser, Operator op, unsigned left, Rule *rule)
{
    left = as_number(parser, left);
    return join(parser, op, left, as_number(parser, rule(parser)));
}

static unsigned product(Parser *parser)
{
    unsigned left = signed_factor(parser);
    for (bool divides; (divides = take(parser, "/")) || take(parser, "*");)
        left = reckon(parser, divides ? OP_DIVIDE : OP_MULTIPLY, left, signed_factor);
    return left;
}

static unsigned sum(Parser *parser)
{
    unsigned left = product(parser);
    for (bool adds;
         (adds = take(parser, "+")) || (!starts_with(parser->at, "->") && take(parser, "-"));)
        left = reckon(parser, adds ? OP_ADD : OP_SUBTRACT, left, product);
    return left;
}

// As in 1 < x < 5.
static unsigned comparison(Parser *parser)
{
    static const struct {
        const char *spellings;
        Operator op;
        bool is_swapped, is_negated;
    } kinds[] = {{"<= ≤", OP_AT_MOST},  {">= ≥", OP_AT_MOST, true}, {"<", OP_BELOW},
                 {">", OP_BELOW, true}, {"==", OP_EQUAL},           {"!=", OP_EQUAL, false, true}};
    unsigned left = sum(parser), whole = left;
    for (bool is_first = true;; is_first = false) {
        size_t i = 0;
        while (i < COUNT(kinds) && !take(parser, kinds[i].spellings))
            i++;
        if (i == COUNT(kinds))
            return whole;
        left = as_number(parser, left);
        unsigned right = as_number(parser, sum(parser));
        unsigned link = kinds[i].is_swapped ? join(parser, kinds[i].op, right, left)
                                            : join(parser, kinds[i].op, left, right);
        link = kinds[i].is_negated ? join(parser, OP_NOT, link, link) : link;
        whole = is_first ? link : join(parser, OP_AND, whole, link);
        left = right;
    }
}

static double seconds(Parser *parser)
{
    double value = number(parser);
    return take(parser, "ms")      ? value / 1000
           : take(parser, "min m") ? value * 60
           : take(parser, "h")     ? value * 3600
                                   : (take(parser, "s"), value);
}

static Term with_window(Parser *parser, Operator op)
{
    Term term = {op, .to = INFINITY};
    if (!take(parser, "["))
        return term;
    term.from = seconds(parser);
    expect(parser, ", :");
    term.to = take(parser, "inf") ? INFINITY : seconds(parser);
    if (term.to < term.from)
        give_up(parser, "the window ends before it begins");
    expect(parser, "]");
    return term;
}

// `always a and b` would test b at one step only, though it reads as if `always` covered both.
static void require_plain_reach(Parser *parser, const char *operand)
{
    Parser ahead = *parser;
    bool is_bracketed = parser->opened == operand && parser->closed == parser->at;
    bool goes_on = take(&ahead, "and && or ||") ? !take(&ahead, "always eventually")
                                                : take(&ahead, "implies -> until");
    if (goes_on && !is_bracketed)
        give_up(parser, "put brackets around all that always or eventually covers");
}

static unsigned prefixed(Parser *parser)
{
    Term term = take(parser, "not !")        ? (Term){OP_NOT}
                : take(parser, "always")     ? with_window(parser, OP_ALWAYS)
                : take(parser, "eventually") ? with_window(parser, OP_EVENTUALLY)
                                             : (Term){OP_NUMBER};
    if (term.op == OP_NUMBER)
        return comparison(parser);
    const char *operand = parser->at;
    term.of[0] = term.of[1] = as_condition(parser, deeper(parser, prefixed));
    if (term.op != OP_NOT)
        require_plain_reach(parser, operand);
    return add(parser, term);
}

static unsigned until(Parser *parser)
{
    unsigned left = prefixed(parser);
    if (!take(parser, "until"))
        return left;
    Term term = with_window(parser, OP_UNTIL);
    term.of[0] = as_condition(parser, left);
    term.of[1] = as_condition(parser, deeper(parser, until));
    return add(parser, term);
}

static unsigned chain(Parser *parser, const char *spellings, Operator op, Rule *rule)
{
    unsigned left = rule(parser);
    while (take(parser, spellings)) {
        left = as_condition(parser, left);
        left = join(parser, op, left, as_condition(parser, rule(parser)));
    }
    return left;
}

static unsigned conjunction(Parser *parser)
{
    return chain(parser, "and &&", OP_AND, until);
}

static unsigned implication(Parser *parser)
{
    unsigned left = chain(parser, "or ||", OP_OR, conjunction);
    if (!take(parser, "implies ->"))
        return left;
    left = join(parser, OP_NOT, as_condition(parser, left), left);
    return join(parser, OP_OR, left, as_condition(parser, deeper(parser, implication)));
}

bool formula_parse(const char *text, const Strings *names, FormulaKind kind, Formula *formula,
                   Error *error)
{
    Parser parser = {text, .names = names, .formula = formula, .error = error};
    skip_blanks(&parser);
    unsigned whole = implication(&parser);
    if (*parser.at)
        give_up(&parser, *parser.at == '=' ? "write '==' to compare"
                         : *parser.at == ',' && isdigit((unsigned char)parser.at[1])
                             ? "write decimals with a point"
                             : "expected an operator");
    whole = kind == FORMULA_NUMBER ? as_number(&parser, whole) : as_condition(&parser, whole);
    if (kind == FORMULA_CONDITION)
        as_present(&parser, whole);
    return !parser.has_failed;
}

bool names_find(const Strings *names, const char *name, const char *what, size_t *place,
                Error *error)
{
    for (*place = 0; *place < names->count; ++*place)
        if (strcmp(names->items[*place], name) == 0)
            return true;
    const char *nearest = nearest_word(name, names, true);
    AUTO_FREE char *all = strings_join(names, ", ");
    return nearest ? fail(error, "there is no %s '%.100s'; did you mean '%s'?", what, name, nearest)
                   : fail(error, "there is no %s '%.100s'; there are: %.500s", what, name,
                          *all ? all : "none");
}
