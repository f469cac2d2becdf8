// E2B's control plane.
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "e2b/e2b.h"
#include "fleet/create.h"
#include "http/access.h"
#include "http/relay.h"
#include "http/routes.h"
#include "net/host.h"
#include "team/audit.h"

// The SDKs have no field for the rest of a policy.
#define POLICY_METADATA "cloche.policy"
#define EVERYWHERE "0.0.0.0/0|::/0"
#define NO_PAUSE_TO_DISK "cloche does not support a pause that drops the memory"
enum {
    LONGEST_REQUEST_KEY = 255
};

Box *box_named(const Request *request, Error *error)
{
    Box *box = fleet_find(request->asker.project, request_given(request, "id"));
    return box ? box
               : refuse_null(error, STATUS_NOT_FOUND, "sandbox %.100s was not found",
                             request_given(request, "id"));
}

int64_t e2b_processors(const Box *box)
{
    double cpus = json_number_value(json_at(box->policy, "cpus"));
    return cpus > 0 ? (int64_t)ceil(cpus) : sysconf(_SC_NPROCESSORS_ONLN);
}

json_t *e2b_describe(Box *box)
{
    bool is_paused = box_is_paused(box);
    int64_t end = box_end(box);
    Timestamp ends = timestamp(end ? end : wall_now() + LONGEST_LIFE);
    return json_pack(
        "{ss ss ss ss ss ss ss sI sI sI ss sO sb sI ss? s{sb ss} s[]}", "templateID", box->template,
        "alias", box->template, "sandboxID", box->id.text, "clientID", "cloche", "envdVersion",
        ENVD_VERSION, "startedAt", timestamp(box->started_at).text, "endAt", ends.text, "cpuCount",
        (json_int_t)e2b_processors(box), "memoryMB",
        (json_int_t)(json_number_at(box->policy, "memory") >> 20), "diskSizeMB",
        (json_int_t)(json_number_at(box->policy, "disk") >> 20), "state",
        is_paused ? "paused" : "running", "metadata", box->metadata, "allowInternetAccess",
        json_at(box->policy, "allow") || json_at(box->policy, "ask"), "pausedRetentionSeconds",
        (json_int_t)(box->retention / SECOND), "expiresAt", is_paused ? ends.text : NULL,
        "lifecycle", "autoResume", box->resumes_on_use, "onTimeout",
        box->pauses_at_end ? "pause" : "kill", "volumeMounts");
}

static bool reply_with_access(Request *request, int status, Box *box)
{
    AUTO_FREE char *pass = pass_for_sandbox(&request->asker, box);
    json_t *sandbox = e2b_describe(box);
    json_object_update_new(
        sandbox, json_pack("{ss ss}", "envdAccessToken", pass, "trafficAccessToken", pass));
    if (json_array_size(json_at(box->policy, "allow")))
        json_object_set_new(sandbox, "network",
                            json_pack("{sO s[s]}", "allowOut", json_at(box->policy, "allow"),
                                      "denyOut", "0.0.0.0/0"));
    return reply_json(request, status, sandbox);
}

static bool is_set(const json_t *value)
{
    return json_is_true(value) || json_object_size(value) || json_array_size(value) ||
           json_string_length(value);
}

static bool refuse_unsupported(const json_t *body, Error *error)
{
    static const char *const keys[] = {
        "mcp",
        "iam",
        "volumeMounts",
        "network.rules",
        "network.egressProxy",
        "network.dnsServers",
        "network.maskRequestHost",
        "network.httpsPorts",
        "network.allowPublicTraffic",
    };
    for (size_t i = 0; i < COUNT(keys); i++)
        if (is_set(json_at(body, keys[i])))
            return refuse(error, STATUS_UNSUPPORTED,
                          "cloche does not support %s; docs/e2b.md says what to use", keys[i]);
    if (json_is_false(json_at(body, "autoPauseMemory")))
        return refuse(error, STATUS_UNSUPPORTED, NO_PAUSE_TO_DISK);
    EACH_JSON (denied, json_at(body, "network.denyOut"))
        if (!word_is_among(json_string_value(denied), EVERYWHERE))
            return refuse(
                error, STATUS_UNSUPPORTED,
                "cloche does not support denying single hosts; list the others in allowOut");
    return true;
}

// NULL for the template's own: the SDKs ask for the internet unless they are told not to.
static json_t *hosts_in(const json_t *body)
{
    json_t *hosts = json_at(body, "network.allowOut");
    EACH_JSON (host, hosts)
        if (word_is_among(json_string_value(host), EVERYWHERE))
            return NULL;
    if (json_array_size(hosts))
        return json_incref(hosts);
    return json_is_false(json_at(body, "allow_internet_access")) ||
                   json_array_size(json_at(body, "network.denyOut"))
               ? json_array()
               : NULL;
}

static json_t *narrowing_of(const json_t *body, Error *error)
{
    const char *written =
        json_string_value(json_object_get(json_at(body, "metadata"), POLICY_METADATA));
    AUTO_JSON json_t *narrow =
        written ? json_parse_object(written, strlen(written)) : json_object();
    AUTO_JSON json_t *hosts = hosts_in(body);
    if (!narrow)
        return refuse_null(error, STATUS_BAD_REQUEST,
                           "the metadata " POLICY_METADATA " must be a JSON object");
    if (hosts && (json_at(narrow, "allow") || json_at(narrow, "preset")))
        return refuse_null(error, STATUS_BAD_REQUEST,
                           "give the hosts either in " POLICY_METADATA
                           " or in the network's options");
    if (hosts)
        json_object_set(narrow, "allow", hosts);
    if (json_at(body, "cpuCount"))
        json_object_set(narrow, "cpus", json_at(body, "cpuCount"));
    if (json_at(body, "memoryMB"))
        json_object_set_new(narrow, "memory", json_integer(json_number_at(body, "memoryMB") << 20));
    return json_incref(narrow);
}

// To E2B, 0 means at once.
static int64_t life_in(const Request *request, const char *key)
{
    int64_t seconds = request_number(request, key, USUAL_LIFE / SECOND);
    return seconds ? seconds * SECOND : 1;
}

static bool create(Request *request, Error *error)
{
    const json_t *body = request->body;
    const char *key = request_header(request, "Idempotency-Key");
    AUTO_JSON json_t *narrow = refuse_unsupported(body, error) ? narrowing_of(body, error) : NULL;
    BoxOrder order = {json_text_at(body, "templateID"),
                      narrow,
                      json_at(body, "metadata"),
                      json_at(body, "envVars"),
                      *key && strlen(key) <= LONGEST_REQUEST_KEY ? key : NULL,
                      life_in(request, "timeout"),
                      json_number_at(body, "pausedRetentionSeconds") * SECOND,
                      json_is_true(json_at(body, "autoPause")),
                      json_is_true(json_at(body, "autoResume.enabled"))};
    AUTO_BOX Box *box = narrow ? box_create(&request->asker, &order, error) : NULL;
    return box && reply_with_access(request, STATUS_CREATED, box);
}

static bool show(Request *request, Error *error)
{
    AUTO_BOX Box *box = box_named(request, error);
    return box && reply_with_access(request, STATUS_OK, box);
}

static bool end_sandbox(Request *request, Error *error)
{
    AUTO_BOX Box *box = box_named(request, error);
    return box && audit_run(&request->asker, "sandbox.kill", box->id.text, error) &&
           box_finish(box, &request->asker, NULL, error) && reply_empty(request, STATUS_NO_CONTENT);
}

static bool connect_to(Request *request, Error *error)
{
    AUTO_BOX Box *box = box_named(request, error);
    if (!box)
        return false;
    if (json_is_false(json_at(request->body, "memory")) || json_at(request->body, "memoryMB") ||
        json_at(request->body, "cpuCount"))
        return refuse(error, STATUS_UNSUPPORTED,
                      "cloche does not support a reboot or new limits on connecting");
    bool was_paused = box_is_paused(box);
    int64_t life = life_in(request, "timeout");
    if (!(was_paused ? box_resume(box, &request->asker, life, error)
                     : audit_run(&request->asker, "sandbox.connect", box->id.text, error)))
        return false;
    box_extend_life(box, life);
    return reply_with_access(request, was_paused ? STATUS_CREATED : STATUS_OK, box);
}

static bool set_timeout(Request *request, Error *error)
{
    AUTO_BOX Box *box = box_named(request, error);
    if (!box || !audit_run(&request->asker, "sandbox.timeout", box->id.text, error))
        return false;
    if (json_at(request->body, "timeout"))
        box_set_life(box, life_in(request, "timeout"));
    else
        box_extend_life(box, life_in(request, "duration"));
    return reply_empty(request, STATUS_NO_CONTENT);
}

static bool set_retention(Request *request, Error *error)
{
    AUTO_BOX Box *box = box_named(request, error);
    if (!box || !audit_run(&request->asker, "sandbox.timeout", box->id.text, error))
        return false;
    box_set_retention(
        box, request_number(request, "pausedRetentionSeconds", USUAL_RETENTION / SECOND) * SECOND);
    return reply_empty(request, STATUS_NO_CONTENT);
}

static bool pause_sandbox(Request *request, Error *error)
{
    AUTO_BOX Box *box = box_named(request, error);
    if (box && json_is_false(json_at(request->body, "memory")))
        return refuse(error, STATUS_UNSUPPORTED, NO_PAUSE_TO_DISK);
    return box && box_pause(box, &request->asker, error) && reply_empty(request, STATUS_NO_CONTENT);
}

static bool health(Request *request, Error *error)
{
    return box_wake(request->box, &request->asker, error) &&
           reply_empty(request, STATUS_NO_CONTENT);
}

static bool relay_to_port(Request *request, Error *error)
{
    uint16_t port;
    return port_parse(request_header(request, "E2b-Sandbox-Port"), &port, error) &&
           relay_request(
               request,
               &(Relaying){request->box, port, request->raw_target, .passes_all_headers = true},
               error);
}

static bool unsupported(Request *request, Error *error)
{
    return refuse(error, STATUS_UNSUPPORTED, "cloche does not support %s",
                  json_text_at(request->route->operation, "summary"));
}

const Operation e2b_sandbox_operations[] = {
    {"e2bCreate", create},
    {"e2bShow", show},
    {"e2bKill", end_sandbox},
    {"e2bConnect", connect_to},
    {"e2bTimeout", set_timeout},
    {"e2bRetention", set_retention},
    {"e2bPause", pause_sandbox},
    {"e2bHealth", health},
    {"e2bPort", relay_to_port},
    {"e2bUnsupported", unsupported},
    {0},
};
