// Lists, newest first. They are read from the end of the ledger, so a page costs the same however
// many runs there are. A cursor is a place in that file.
#include <inttypes.h>
#include <string.h>

#include "api/api.h"
#include "base/files.h"
#include "fleet/fleet.h"
#include "ledger/store.h"

enum {
    USUAL_PAGE = 50,
    MOST_READ = 100000, // entries, for one page
};

// NULL leaves it out.
typedef json_t *Describer(const Request *request, const Entry *entry, const char *kind);

static bool reply_page(Request *request, const char *key, const char *kind, Describer *describe,
                       Error *error)
{
    AUTO_SNAPSHOT Snapshot snapshot = NO_SNAPSHOT;
    AUTO_BUFFER Buffer held = {0};
    AUTO_JSON json_t *items = json_array();
    if (!snapshot_take(&request->asker.project->state, &snapshot, error))
        return false;
    Stretch rest = snapshot.entries;
    int64_t cursor = request_number(request, "cursor", rest.end);
    size_t most = (size_t)request_number(request, "limit", USUAL_PAGE);
    rest.end = cursor < rest.end ? cursor : rest.end;
    for (int read = 0; rest.end && read < MOST_READ && json_array_size(items) < most; read++) {
        Entry entry;
        if (!entries_last(&rest, &held, &entry, error))
            return false;
        if (entry.line) {
            rest.end -= (int64_t)entry.length + 1;
            json_array_append_new(items, describe(request, &entry, kind));
        }
    }
    return reply_json(
        request, STATUS_OK,
        json_pack("{sO so?}", key, items, "cursor", rest.end ? json_integer(rest.end) : NULL));
}

static json_t *describe_run(const Request *request, const Entry *entry, const char *wanted)
{
    const Project *project = request->asker.project;
    char id[RUN_ID_LENGTH + 2], kind[32], parent[RUN_ID_LENGTH + 1];
    if (!entry_is(entry, "start"))
        return NULL;
    ENTRY_TEXT(entry, "run", id);
    ENTRY_TEXT(entry, "kind", kind);
    ENTRY_TEXT(entry, "part_of", parent);
    if (!is_run_id(id) || *parent || (*wanted && strcmp(wanted, kind) != 0) ||
        !may_see_kind(&request->asker, kind) || fleet_is_spare(id))
        return NULL;
    AUTO_CLOSE int folder = open_beneath(project->state.runs, id, OPEN_FOLDER);
    AUTO_JSON json_t *gist = folder < 0 ? NULL : record_gist(&request->asker, id, folder);
    bool is_idle =
        strcmp(json_text_at(gist, "state"), "live") == 0 && !*json_text_at(gist, "command");
    return is_idle && fleet_may_be_spare(id) ? NULL : json_incref(gist);
}

static json_t *describe_entry(const Request *request, const Entry *entry, const char *type)
{
    (void)request;
    return !*type || entry_is(entry, type) ? json_parse_object(entry->line, entry->length) : NULL;
}

static bool list_runs(Request *request, Error *error)
{
    return reply_page(request, "runs", request_given(request, "kind"), describe_run, error);
}

static bool list_evaluations(Request *request, Error *error)
{
    return reply_page(request, "evaluations", "eval", describe_run, error);
}

static bool list_claims(Request *request, Error *error)
{
    return reply_page(request, "claims", "claim", describe_run, error);
}

static bool list_entries(Request *request, Error *error)
{
    return reply_page(request, "entries", request_given(request, "type"), describe_entry, error);
}

const Operation api_listing_operations[] = {
    {"listRuns", list_runs},
    {"listEvaluations", list_evaluations},
    {"listClaims", list_claims},
    {"listLedger", list_entries},
    {0},
};
