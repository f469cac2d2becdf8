// cloche's own routes, as web/openapi.yaml describes them.
#pragma once

#include "http/request.h"

extern const Operation api_run_operations[], api_listing_operations[], api_event_operations[],
    api_live_operations[], api_sandbox_operations[], api_token_operations[],
    api_policy_operations[], api_evaluation_operations[], api_evidence_operations[],
    api_weights_operations[], api_export_operations[], api_model_operations[],
    api_page_operations[], api_metric_operations[], api_mcp_operations[];

// runs.c
// The folder of the record that the path's `id` names, if the asker may see it; else -1. With a
// `kind`, only one of that kind.
int record_named(const Request *request, const char *kind, Error *error);
// An operator sees only sandboxes.
bool may_see_kind(const Asker *asker, const char *kind);
// Its id, kind, state, times and outcome, and the gist of its result. NULL if it has no start.
json_t *record_gist(const Asker *asker, const char *id, int folder);

// chores.c: these hold a project to a few chores at once. They take `order` over.
json_t *ask_steward(const Request *request, const char *verb, json_t *order, Error *error);
bool reply_with_product(Request *request, const char *verb, json_t *order, const char *type,
                        const char *name, Error *error);
// The body's `key`, which is an object or its text in YAML. Yields a new reference.
json_t *settings_in(const Request *request, const char *key, Error *error);

// weights.c
#define WEIGHTS_KIND "weights"
#define MODEL_KIND "model"
// Removes what a crash left among its files, before they are shown to a model server.
void weights_tidy(const Project *project, const json_t *weights);
// Opens one of its files, or yields -1.
int weights_open(const Project *project, const char *name, const char *path, Error *error);

// models.c: what an evaluation needs to reach it, once it answers.
json_t *model_access(const Request *request, const char *name, Error *error);
