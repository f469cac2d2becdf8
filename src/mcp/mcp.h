// The Model Context Protocol, in both its forms: with a handshake, and stateless.
#pragma once

#include "fleet/box.h"

#define MCP_STATELESS_VERSION "2026-07-28"
#define LARGEST_MCP_MESSAGE (16 * MIB)
enum {
    RPC_UNREADABLE = -32700,
    RPC_BAD_REQUEST = -32600,
    RPC_NO_METHOD = -32601,
    RPC_BAD_PARAMETERS = -32602,
    RPC_HEADERS_DISAGREE = -32020,
    RPC_OTHER_VERSION = -32022,
};

// On stdio there is one client, and so a sandbox for the calls that name none.
typedef struct {
    pthread_mutex_t lock;
    RunId usual;
} McpSession;

// The answer to one message, or NULL if it wants none. Over HTTP there is no session.
json_t *mcp_answer(const Asker *asker, McpSession *session, json_t *message);
json_t *mcp_error(const json_t *id, int code, const char *text);
// "" for a message of the form with a handshake.
const char *mcp_version_of(const json_t *message);
bool mcp_knows_version(const char *version);

// tools.c
const json_t *mcp_tools(void);
// NULL if there is no such tool.
json_t *mcp_call(const Asker *asker, McpSession *session, const char *name, json_t *arguments);

// stdio.c: serves until stdin ends, or `signals` is readable.
void mcp_serve_stdio(const Asker *asker, int signals);
