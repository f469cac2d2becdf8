// MCP over HTTP: each POST is one message, and nothing is kept between two.
#include "mcp/mcp.h"

#include <string.h>

#include "api/api.h"

static bool agrees(const Request *request, const char *header, const char *value)
{
    const char *given = request_header(request, header);
    return !*given || strcmp(given, value) == 0;
}

// A proxy may have decided by the headers, so the body must not say otherwise.
static json_t *answer_to(const Request *request, json_t *message)
{
    const char *named = request_header(request, "MCP-Protocol-Version"),
               *version = mcp_version_of(message);
    const char *method = json_text_at(message, "method");
    if (!message)
        return mcp_error(NULL, RPC_UNREADABLE, "the body is not JSON, or holds a NUL");
    if (!*version && *named && !mcp_knows_version(named))
        return mcp_error(json_at(message, "id"), RPC_BAD_REQUEST,
                         "Unsupported MCP-Protocol-Version");
    if ((*version && !agrees(request, "MCP-Protocol-Version", version)) ||
        !agrees(request, "Mcp-Method", method) ||
        (strcmp(method, "tools/call") == 0 &&
         !agrees(request, "Mcp-Name", json_text_at(message, "params.name"))))
        return mcp_error(json_at(message, "id"), RPC_HEADERS_DISAGREE,
                         "the Mcp- headers and the body disagree");
    return mcp_answer(&request->asker, NULL, message);
}

// With a handshake, a client takes a 404 for a lost session.
static int status_for(const json_t *answer, bool is_stateless)
{
    int64_t code = json_number_at(answer, "error.code");
    if (code == RPC_NO_METHOD || code == RPC_BAD_PARAMETERS)
        return !is_stateless           ? STATUS_OK
               : code == RPC_NO_METHOD ? STATUS_NOT_FOUND
                                       : STATUS_BAD_REQUEST;
    return code ? STATUS_BAD_REQUEST : STATUS_OK;
}

static bool post(Request *request, Error *error)
{
    (void)error;
    AUTO_JSON json_t *message = json_loadb(buffer_text(&request->received),
                                           request->received.length, JSON_REJECT_DUPLICATES, NULL);
    json_t *answer = answer_to(request, message);
    return answer ? reply_json(request, status_for(answer, *mcp_version_of(message)), answer)
                  : reply_empty(request, STATUS_ACCEPTED);
}

const Operation api_mcp_operations[] = {{"mcp", post}, {0}};
