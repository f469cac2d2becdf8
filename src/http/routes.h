// The routes are those that web/openapi.yaml and web/e2b.yaml describe, so what is described is
// what is enforced. An operation with no `x-roles` is open to nobody.
#pragma once

#include "http/request.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_UNARY, // these two are Connect's
    STYLE_STREAM,
} RouteStyle;

struct Route {
    char *label; // as in "GET /v1/runs/{id}"
    char *method;
    Strings steps;
    const json_t *root, *operation;
    json_t *parameters; // as one object's schema
    const json_t *body;
    size_t largest_body;
    Handler *handle;
    unsigned roles;
    RouteStyle style;
    bool is_open;      // it needs no token
    bool is_inside;    // it is about the sandbox that a header names
    bool takes_upload; // its handler reads the body
    bool takes_rest;   // its last parameter may hold slashes
};

// NULL ends the list.
bool routes_open(const Operation *const *tables, Error *error);
void routes_close(void);
// Sets the request's route and its path's parameters.
bool routes_find(Request *request, Error *error);
bool route_check_parameters(Request *request, Error *error);
bool route_read_body(Request *request, Error *error);
// With what every operation has in common filled in.
json_t *routes_describe(void);
// Each one's method, path and roles, E2B's too.
json_t *routes_list(void);
