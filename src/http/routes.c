#include "http/routes.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "config/yaml.h"
#include "fleet/assets.h"
#include "fleet/schema.h"
#include "http/connect.h"

#define USUAL_BODY MIB
#define PORT_OPERATION "e2bPort"

static const char *const descriptions[] = {"web/openapi.yaml", "web/e2b.yaml"};
static json_t *roots[COUNT(descriptions)];
static LIST(Route) routes;

static Handler *handler_for(const Operation *const *tables, const char *id)
{
    for (; *tables; tables++)
        for (const Operation *operation = *tables; operation->id; operation++)
            if (strcmp(operation->id, id) == 0)
                return operation->handle;
    return NULL;
}

static json_t *schema_of_parameters(const json_t *root, const json_t *operation)
{
    json_t *properties = json_object(), *required = json_array();
    EACH_JSON (written, json_at(operation, "parameters")) {
        const json_t *parameter = schema_resolve(root, written);
        json_object_set(properties, json_text_at(parameter, "name"),
                        (json_t *)schema_resolve(root, json_at(parameter, "schema")));
        if (json_is_true(json_at(parameter, "required")))
            json_array_append(required, json_at(parameter, "name"));
    }
    return json_pack("{so so}", "properties", properties, "required", required);
}

static Route route_from(const json_t *root, const char *path, const char *method,
                        const json_t *operation)
{
    const char *style = json_text_at(operation, "x-connect");
    int64_t mebibytes = json_number_at(operation, "x-largest-mib");
    Route route = {
        .method = copy_text(method),
        .steps = strings_split(path, "/"),
        .root = root,
        .operation = operation,
        .parameters = schema_of_parameters(root, operation),
        .body =
            json_at(json_object_get(json_at(operation, "requestBody.content"), "application/json"),
                    "schema"),
        .largest_body = mebibytes ? (size_t)mebibytes * MIB : USUAL_BODY,
        .roles = roles_of(json_at(operation, "x-roles")),
        .style = !*style                        ? STYLE_PLAIN
                 : strcmp(style, "stream") == 0 ? STYLE_STREAM
                                                : STYLE_UNARY,
        .is_open = json_is_true(json_at(operation, "x-open")),
        .is_inside = *style || json_is_true(json_at(operation, "x-inside")),
        .takes_upload = json_is_true(json_at(operation, "x-upload")),
        .takes_rest = json_is_true(json_at(operation, "x-rest")),
    };
    route.body = route.body ? route.body : json_at(operation, "x-body");
    for (char *letter = route.method; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    route.label = format("%s %s", route.method, path);
    return route;
}

static bool add_routes(const json_t *root, const Operation *const *tables, Error *error)
{
    const char *path, *method;
    json_t *item, *operation;
    json_object_foreach (json_at(root, "paths"), path, item)
        json_object_foreach (item, method, operation) {
            Route *route = APPEND(&routes);
            *route = route_from(root, path, method, operation);
            const char *shared = json_text_at(operation, "x-handler");
            route->handle =
                handler_for(tables, *shared ? shared : json_text_at(operation, "operationId"));
            if (!route->handle)
                return fail(error, "%s has no handler", route->label);
        }
    return true;
}

bool routes_open(const Operation *const *tables, Error *error)
{
    for (size_t i = 0; i < COUNT(descriptions); i++) {
        const Asset *file = asset_named(descriptions[i]);
        roots[i] = yaml_read_json(file->name, &(Buffer){(char *)file->bytes, file->length}, error);
        if (!roots[i] || !add_routes(roots[i], tables, error))
            return false;
    }
    return true;
}

void routes_close(void)
{
    EACH (route, &routes) {
        free(route->label);
        free(route->method);
        strings_free(&route->steps);
        json_decref(route->parameters);
    }
    free(routes.items);
    for (size_t i = 0; i < COUNT(roots); i++)
        json_decref(roots[i]);
}

static bool has_path(const Route *route, const Strings *steps)
{
    if (steps->count != route->steps.count &&
        !(route->takes_rest && steps->count > route->steps.count))
        return false;
    for (size_t i = 0; i < route->steps.count; i++)
        if (*route->steps.items[i] == '{' ? !*steps->items[i]
                                          : strcmp(route->steps.items[i], steps->items[i]) != 0)
            return false;
    return true;
}

static void take_path_parameters(Request *request)
{
    const Strings *steps = &request->target.steps, *pattern = &request->route->steps;
    for (size_t i = 0; i < pattern->count && i < steps->count; i++) {
        const char *step = pattern->items[i];
        if (*step != '{')
            continue;
        AUTO_FREE char *name = format("%.*s", (int)strlen(step) - 2, step + 1);
        AUTO_FREE char *value = strings_join(
            &(Strings){steps->items + i, i + 1 < pattern->count ? 1 : steps->count - i}, "/");
        json_object_set_new(request->given, name, json_string(value));
    }
}

static bool is_for_port(const Route *route)
{
    return strcmp(json_text_at(route->operation, "operationId"), PORT_OPERATION) == 0;
}

// Both the server and each sandbox have a /health.
bool routes_find(Request *request, Error *error)
{
    const char *port = request_header(request, "E2b-Sandbox-Port");
    bool wants_port = *port && !word_is_among(port, "49983|49999");
    bool wants_inside =
        *request_header(request, "E2b-Sandbox-Id") || *request_header(request, "X-Access-Token");
    AUTO_STRINGS Strings methods = {0};
    EACH (route, &routes) {
        if (wants_port ? !is_for_port(route)
                       : !has_path(route, &request->target.steps) || is_for_port(route))
            continue;
        strings_add(&methods, route->method);
        bool has_method = word_is_among(route->method, "ANY") ||
                          strcmp(route->method, request->method) == 0 ||
                          (route->is_open && strcmp(request->method, "HEAD") == 0);
        if (has_method && (!request->route || (route->is_inside == wants_inside &&
                                               request->route->is_inside != wants_inside)))
            request->route = route;
    }
    if (request->route) {
        request->given = json_copy(request->target.query);
        take_path_parameters(request);
        return true;
    }
    AUTO_FREE char *allowed = strings_join(&methods, ", ");
    return methods.count ? refuse(error, STATUS_WRONG_METHOD, "this path takes %s", allowed)
                         : refuse(error, STATUS_NOT_FOUND,
                                  "there is no such route; /v1/openapi.json lists them");
}

bool route_check_parameters(Request *request, Error *error)
{
    const Route *route = request->route;
    const char *name;
    json_t *schema;
    json_object_foreach (json_at(route->parameters, "properties"), name, schema) {
        json_t *typed = word_is_among(json_text_at(schema, "type"), "integer|boolean")
                            ? json_loads(request_given(request, name), JSON_DECODE_ANY, NULL)
                            : NULL;
        if (typed)
            json_object_set_new(request->given, name, typed);
    }
    return schema_check(route->root, route->parameters, request->given, "the URL", error);
}

static json_t *parse_body(const Request *request, Error *error)
{
    Bytes text = {buffer_text(&request->received), request->received.length};
    json_t *message = NULL;
    if (request->route->style != STYLE_STREAM && json_has_too_many_values(text.data, text.length))
        return refuse_null(error, STATUS_TOO_LARGE, "the body: " TOO_MANY_VALUES);
    if (request->route->style == STYLE_STREAM) {
        error_set(error, "the body must be one Connect frame");
        connect_take(text, text.length, &(size_t){0}, &message, error);
        return message;
    }
    size_t skipped = starts_with(text.data, "\ufeff") ? strlen("\ufeff") : 0;
    json_error_t problem = {0};
    message = text.length ? json_loadb(text.data + skipped, text.length - skipped,
                                       JSON_REJECT_DUPLICATES, &problem)
                          : json_object();
    if (!message)
        error_set(error, "the body is not JSON, at line %d, column %d: %s", problem.line,
                  problem.column,
                  json_error_code(&problem) == json_error_null_character ? "text cannot hold a NUL"
                                                                         : problem.text);
    return message;
}

bool route_read_body(Request *request, Error *error)
{
    const Route *route = request->route;
    if (!route->body)
        return true;
    if (route->style != STYLE_PLAIN && strstr(request_header(request, "Content-Type"), "proto"))
        return refuse(error, STATUS_WRONG_TYPE, "only Connect's JSON form is spoken here");
    request->body = parse_body(request, error);
    return request->body &&
           schema_check(route->root, route->body, request->body, "the body", error);
}

json_t *routes_describe(void)
{
    json_t *root = json_deep_copy(roots[0]), *item, *operation;
    const char *path, *method;
    json_object_set_new(json_at(root, "info"), "version", json_string(CLOCHE_VERSION));
    json_object_foreach (json_at(root, "paths"), path, item)
        json_object_foreach (item, method, operation) {
            json_object_set_new(json_at(operation, "responses"), "default",
                                json_pack("{ss}", "$ref", "#/components/responses/Error"));
            if (json_at(operation, "x-open"))
                json_object_set_new(operation, "security", json_array());
        }
    return root;
}

json_t *routes_list(void)
{
    json_t *all = json_array();
    EACH (route, &routes)
        json_array_append_new(all, json_pack("{ss ss so sb sb}", "method", route->method, "path",
                                             strchr(route->label, '/'), "roles",
                                             roles_describe(route->roles), "open", route->is_open,
                                             "inside", route->is_inside));
    return all;
}
