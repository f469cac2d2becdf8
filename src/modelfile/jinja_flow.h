// Follows where a template's values come from. In Jinja `thing[key]` also reads attributes, so a
// key may come from the conversation or be written out, but must not be text that the template
// made. Order and scope are ignored: a variable has every origin that is assigned to its name
// anywhere.
#pragma once

#include <jansson.h>

#include "modelfile/jinja_tokens.h"

// Numbers and truth values have none of these.
enum {
    FROM_CALLER = 1,
    FROM_LITERAL = 2,
    FROM_BUILDING = 4,
    FROM_FORBIDDEN_NAME = 8,
    FROM_NAMESPACE = 16,
};

typedef struct {
    unsigned origins;
    const char *text; // if it is a constant string
    bool is_number, is_list;
} JinjaValue;

typedef struct {
    Inspection *inspection; // NULL in the passes that only gather origins
    const char *where;
    const JinjaToken *token;
    json_t *origins; // by variable, ".field" of a namespace, "macro(" and "macro(POSITION"
    Strings joined;  // owns the constants made by concatenation
    int depth;
    bool changed, confused;
} JinjaFlow;

void flow_report(JinjaFlow *flow, Grade grade, const char *rule, const char *what,
                 const char *name);
// Consumes the next token if it is one of these names or signs.
bool flow_accept(JinjaFlow *flow, const char *words);
void flow_expect(JinjaFlow *flow, const char *word);
const char *flow_name(JinjaFlow *flow);

// Each takes its key as `prefix` followed by `name`.
unsigned flow_origins(const JinjaFlow *flow, const char *prefix, const char *name);
void flow_assign(JinjaFlow *flow, const char *prefix, const char *name, unsigned origins);
void flow_assign_field(JinjaFlow *flow, const char *name, unsigned origins);
char *flow_parameter_key(const char *macro, size_t position);

JinjaValue flow_expression(JinjaFlow *flow);
// Expressions parted by commas.
JinjaValue flow_tuple(JinjaFlow *flow);
// One filter, after its bar.
JinjaValue flow_filter(JinjaFlow *flow, JinjaValue input);
