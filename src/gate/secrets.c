#include "gate/secrets.h"

#include <string.h>
#include <strings.h>

#include "gate/base64.h"

#define BASIC "Basic "

static Needles echoes;

void secrets_prepare(void)
{
    for (size_t i = 0; i < gate.orders.secrets.count; i++) {
        AUTO_FREE char *placeholder = secret_placeholder(gate.network->grants.items[i].name);
        needles_add_spellings(&echoes, gate.orders.secrets.items[i], placeholder);
    }
}

// A server keeps or publishes other headers, such as a file's name or a user agent.
bool is_credential_header(const char *name)
{
    static const char *const usual[] = {
        "Authorization",  "X-API-Key",    "API-Key",       "APIKey",
        "X-Goog-API-Key", "X-Auth-Token", "Private-Token", "Ocp-Apim-Subscription-Key",
    };
    for (size_t i = 0; i < COUNT(usual); i++)
        if (strcasecmp(name, usual[i]) == 0)
            return true;
    EACH (named, &gate.network->secret_header)
        if (strcasecmp(name, *named) == 0)
            return true;
    return false;
}

static bool is_granted(size_t index, const Connection *connection)
{
    return !connection->is_inbound &&
           pattern_matches(&gate.network->grants.items[index].hosts, &connection->host);
}

const Needles *secrets_echoes(const Connection *connection)
{
    for (size_t i = 0; i < gate.orders.secrets.count; i++)
        if (is_granted(i, connection))
            return &echoes;
    return NULL;
}

// The new value, or NULL if it holds no placeholder. git and pip send theirs inside Basic's base64.
static char *with_secret(const char *value, const Needles *swap)
{
    const char *placeholder = swap->items[0].text;
    if (strstr(value, placeholder))
        return replace_all(swap, value);
    AUTO_BUFFER Buffer decoded = buffer_with_maximum(HTTP_LARGEST_HEAD);
    if (strncasecmp(value, BASIC, strlen(BASIC)) != 0 ||
        !base64_decode(value + strlen(BASIC), &decoded) || !strstr(decoded.data, placeholder))
        return NULL;
    AUTO_FREE char *real = replace_all(swap, decoded.data);
    AUTO_FREE char *encoded = base64_encode((Bytes){real, strlen(real)});
    return format(BASIC "%s", encoded);
}

// The request itself goes on, so a person is not told that it was denied.
static void withhold(Connection *connection, const char *reason, const char *remedy)
{
    connection_deny(connection,
                    (Denial){"secret", .reason = reason, .remedy = remedy, .is_quiet = true});
    report_notice("to %s, %s%s%s", host_text(&connection->host).text, reason,
                  remedy ? "; to send the secret, add " : "", remedy ? remedy : "");
}

static void insert_one(Connection *connection, size_t index, HttpHead *request, Strings *used)
{
    const char *name = gate.network->grants.items[index].name;
    bool is_safe = connection->server.needs_tls || dial_stays_local(&connection->host);
    AUTO_FREE char *placeholder = secret_placeholder(name);
    Needles swap = {0};
    needles_add(&swap, placeholder, gate.orders.secrets.items[index]);
    EACH (field, &request->fields) {
        AUTO_FREE char *value = with_secret(field->value, &swap);
        if (!value)
            continue;
        AUTO_FREE char *remedy = format("--secret-header %s", field->name);
        AUTO_FREE char *reason =
            format("the secret %s goes only %s, so its placeholder was sent", name,
                   is_safe ? "in a credential header" : "over TLS or to a pinned loopback address");
        if (is_safe && is_credential_header(field->name) && strlen(value) < HTTP_LARGEST_HEAD / 2) {
            replace_text(&field->value, copy_text(value));
            if (!strings_has(used, name))
                strings_add(used, name);
        } else {
            withhold(connection, reason, is_safe ? remedy : NULL);
        }
    }
    if (strstr(request->target, placeholder)) {
        AUTO_FREE char *reason =
            format("the secret %s never goes in a URL, so its placeholder was sent", name);
        withhold(connection, reason, NULL);
    }
    needles_free(&swap);
}

void secrets_insert(Connection *connection, HttpHead *request, Strings *used)
{
    for (size_t i = 0; i < gate.orders.secrets.count; i++)
        if (is_granted(i, connection))
            insert_one(connection, i, request, used);
}

void secrets_remove(const Needles *needles, HttpHead *reply)
{
    if (reply->reason)
        replace_text(&reply->reason, replace_all(needles, reply->reason));
    EACH (field, &reply->fields) {
        replace_text(&field->name, replace_all(needles, field->name));
        replace_text(&field->value, replace_all(needles, field->value));
    }
}
