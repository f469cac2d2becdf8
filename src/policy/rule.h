// Rules on a request's method and path: "[allow|deny] METHOD[,METHOD...] HOST[:PORT][/PATH]".
#pragma once

#include "config/field.h"
#include "net/host.h"
#include "net/http.h"

typedef struct {
    char *text;
    bool denies;
    Strings methods; // empty for any
    HostPattern hosts;
    char *path; // NULL for any
} Rule;

enum {
    RULE_MISSING = -1 // the error's code, where one more allowing rule would help
};

FieldCheck check_method, check_rule_path;

// Free the rule even if this fails.
bool rule_parse(const char *text, Rule *rule, Error *error);
void rule_free(Rule *rule);
// A denying rule wins. Once a host has an allowing rule, a request has to match one. The target is
// in origin form, and the error says why the request is denied.
bool rules_permit(const Rule *rules, size_t count, const Host *host, const HttpHead *request,
                  Error *error);
