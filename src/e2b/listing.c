// E2B's lists of sandboxes and templates.
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "e2b/e2b.h"
#include "fleet/fleet.h"
#include "team/catalogue.h"

enum {
    USUAL_PAGE = 100
};

typedef struct {
    json_t *metadata;
    Strings states;
    int64_t after;
    const char *template;
} Sought;

static json_t *decoded(const char *text)
{
    AUTO_FREE char *plain = url_decode(text, strlen(text), false);
    return json_string(plain ? plain : text);
}

// The SDKs encode each key and value, and then all of them as a query within the query.
static bool has_metadata(const Box *box, json_t *wanted)
{
    const char *key;
    json_t *value;
    json_object_foreach (wanted, key, value) {
        AUTO_JSON json_t *plain_key = decoded(key), *plain = decoded(json_string_value(value));
        if (!json_equal(json_object_get(box->metadata, json_string_value(plain_key)), plain))
            return false;
    }
    return true;
}

static bool is_sought(Box *box, const Sought *sought)
{
    return has_metadata(box, sought->metadata) && box->started_at >= sought->after &&
           (!*sought->template || strcmp(sought->template, box->template) == 0) &&
           (!sought->states.count ||
            strings_has(&sought->states, box_is_paused(box) ? "paused" : "running"));
}

static bool read_time(const char *text, int64_t *time, Error *error)
{
    struct tm parts = {0}, zone = {0};
    char *rest = *text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    double fraction = rest && *rest == '.' ? strtod(rest, &rest) : 0;
    if (*text && (!rest || (*rest && !strptime(rest, "%z", &zone)) || parts.tm_year < 70 ||
                  parts.tm_year > 300 || fraction >= 1))
        return fail(error, "startedAfter must be a time, as in 2027-01-31T12:00:00Z");
    *time = *text ? (timegm(&parts) - zone.tm_gmtoff) * SECOND + (int64_t)(fraction * SECOND) : 0;
    return true;
}

static json_t *take_page(const Request *request, const Sought *sought, int64_t *next)
{
    AUTO_BOXES Boxes boxes = fleet_list(request->asker.project);
    bool ascends = strcmp(request_given(request, "order"), "asc") == 0;
    int64_t from = strtoll(request_given(request, "nextToken"), NULL, 10);
    size_t most = (size_t)request_number(request, "limit", USUAL_PAGE);
    json_t *page = json_array();
    boxes_sort(&boxes);
    for (size_t i = 0; i < boxes.count && !*next; i++) {
        Box *box = boxes.items[ascends ? i : boxes.count - 1 - i];
        if ((from && (ascends ? box->started_at < from : box->started_at > from)) ||
            !is_sought(box, sought))
            continue;
        if (json_array_size(page) == most)
            *next = box->started_at;
        else
            json_array_append_new(page, e2b_describe(box));
    }
    return page;
}

static bool list_sandboxes(Request *request, Error *error)
{
    AUTO_JSON json_t *metadata = json_object();
    AUTO_STRINGS Strings states = strings_split(request_given(request, "state"), ",");
    Sought sought = {metadata, states, .template = request_given(request, "template")};
    int64_t next = 0;
    if (!query_parse(request_given(request, "metadata"), metadata, error) ||
        !read_time(request_given(request, "startedAfter"), &sought.after, error))
        return false;
    reply_json(request, STATUS_OK, take_page(request, &sought, &next));
    AUTO_FREE char *token = format("%" PRId64, next);
    if (next)
        reply_header(request, "X-Next-Token", token);
    return true;
}

static bool find_template(Request *request, Error *error)
{
    const char *name = request_given(request, "name");
    AUTO_JSON json_t *template = catalogue_find(request->asker.project, name, error);
    return template && reply_json(request, STATUS_OK,
                                  json_pack("{ss sb}", "templateID", name, "public", false));
}

const Operation e2b_listing_operations[] = {
    {"e2bList", list_sandboxes}, {"e2bTemplate", find_template}, {0}};
