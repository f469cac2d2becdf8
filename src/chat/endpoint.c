#include "chat/endpoint.h"

#include "base/clock.h"
#include "chat/headers.h"
#include "chat/url.h"
#include "record/json.h"

#define DEFAULT_TIMEOUT (120 * SECOND)

enum {
    DEFAULT_RETRIES = 3
};

static bool check_http(const Api *endpoint, Error *error)
{
    const char *stray = endpoint->stream               ? "stream"
                        : endpoint->temperature.is_set ? "temperature"
                        : endpoint->max_tokens         ? "max-tokens"
                                                       : NULL;
    if (stray)
        return fail(error, "`%s` does not apply to the kind http; put it in `body`", stray);
    if (!endpoint->url)
        return fail(error, "the kind http needs a `url`");
    return template_check(endpoint, error);
}

static bool check_api(const Api *endpoint, const Dialect *dialect, Error *error)
{
    if (endpoint->body || endpoint->reply)
        return fail(error, "`%s` does not apply to the kind %s; take it out, or use the kind http",
                    endpoint->body ? "body" : "reply", dialect->name);
    return endpoint->model || fail(error, "the kind %s needs a `model`", dialect->name);
}

static bool check_settings(const Api *endpoint, const Dialect *dialect, Error *error)
{
    if (!dialect)
        return fail(error, "`kind` is missing; it is one of " ENDPOINT_KINDS);
    AUTO_JSON json_t *options = endpoint->options ? parse_setting(endpoint->options) : NULL;
    if (endpoint->options && !json_is_object(options))
        return fail(error, "`options` must be a mapping, as in {top_p: 0.9}");
    return endpoint->kind == KIND_HTTP ? check_http(endpoint, error)
                                       : check_api(endpoint, dialect, error);
}

bool endpoint_settle(Api *endpoint, Error *error)
{
    if (endpoint->kind == KIND_COMMAND)
        return true;
    const Dialect *dialect = dialect_of(endpoint->kind);
    if (!check_settings(endpoint, dialect, error))
        return false;
    if (!endpoint->timeout)
        endpoint->timeout = DEFAULT_TIMEOUT;
    if (endpoint->retries < 0)
        endpoint->retries = DEFAULT_RETRIES;
    endpoint_release(endpoint);
    endpoint->request_url =
        request_url_from(dialect, endpoint->url ? endpoint->url : dialect->default_url, error);
    if (endpoint->request_url && settle_request_headers(endpoint, error))
        return true;
    endpoint_release(endpoint);
    return false;
}

void endpoint_release(Api *endpoint)
{
    replace_text(&endpoint->request_url, NULL);
    strings_free(&endpoint->request_headers);
    strings_free(&endpoint->secrets);
}
