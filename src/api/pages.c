// What needs no token: the console's files, the API's description, and the server's health.
#include <string.h>

#include "api/api.h"
#include "base/text.h"
#include "fleet/assets.h"
#include "http/routes.h"
#include "team/database.h"

// With Trusted Types and no policy for them, no script can turn text into markup.
#define CONSOLE_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src "        \
    "'self'; "                                                                                     \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                                \
    "require-trusted-types-for 'script'; trusted-types 'none'"

static bool console(Request *request, Error *error)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *file = request->route->steps.count ? request_given(request, "file") : "index.html";
    AUTO_FREE char *name = format("web/console/%s", file);
    const Asset *asset = asset_named(name);
    for (size_t i = 0; asset && i < COUNT(types); i++)
        if (ends_with(name, types[i][0])) {
            reply_bytes(request, types[i][1], (Bytes){asset->bytes, asset->length});
            reply_header(request, "Content-Security-Policy", CONSOLE_POLICY);
            reply_header(request, "Referrer-Policy", "no-referrer");
            return true;
        }
    return refuse(error, STATUS_NOT_FOUND, "the console has no such file");
}

static bool describe(Request *request, Error *error)
{
    (void)error;
    return reply_json(request, STATUS_OK, routes_describe());
}

static bool list_routes(Request *request, Error *error)
{
    (void)error;
    return reply_json(request, STATUS_OK, listing("routes", routes_list()));
}

static bool health(Request *request, Error *error)
{
    return database_do("SELECT count(*) FROM projects", NULL, error) &&
           reply_json(request, STATUS_OK, json_pack("{ss}", "status", "ok"));
}

const Operation api_page_operations[] = {
    {"console", console},
    {"describe", describe},
    {"listRoutes", list_routes},
    {"health", health},
    {0},
};
