// Looking up and changing the fields of a head.
#include "net/http.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool is_named(const HttpField *field, const char *name)
{
    return strcasecmp(field->name, name) == 0;
}

static void free_fields_from(HttpHead *head, size_t first)
{
    for (size_t i = first; i < head->fields.count; i++) {
        free(head->fields.items[i].name);
        free(head->fields.items[i].value);
    }
    head->fields.count = first;
}

void http_head_free(HttpHead *head)
{
    free_fields_from(head, 0);
    free(head->fields.items);
    free(head->method);
    free(head->target);
    free(head->reason);
    *head = (HttpHead){0};
}

const char *http_get(const HttpHead *head, const char *name)
{
    EACH (field, &head->fields)
        if (is_named(field, name))
            return field->value;
    return NULL;
}

size_t http_count(const HttpHead *head, const char *name)
{
    size_t count = 0;
    EACH (field, &head->fields)
        count += is_named(field, name);
    return count;
}

static void add_members(Strings *members, const char *value)
{
    AUTO_FREE char *lowered = copy_text(value);
    for (char *c = lowered; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    for (char *rest = lowered; rest;) {
        const char *member = trim(strsep(&rest, ","));
        if (*member)
            strings_add(members, member);
    }
}

Strings http_members(const HttpHead *head, const char *name)
{
    Strings members = {0};
    EACH (field, &head->fields)
        if (is_named(field, name))
            add_members(&members, field->value);
    return members;
}

bool http_has_member(const HttpHead *head, const char *name, const char *member)
{
    AUTO_STRINGS Strings members = http_members(head, name);
    EACH (candidate, &members)
        if (strcasecmp(*candidate, member) == 0)
            return true;
    return false;
}

void http_add(HttpHead *head, const char *name, const char *value)
{
    *APPEND(&head->fields) = (HttpField){copy_text(name), copy_text(value)};
}

// Frees nothing until every name is compared, since `name` may belong to one of the fields.
static void remove_from(HttpHead *head, size_t first, const char *name)
{
    HttpField *fields = head->fields.items;
    size_t kept = first;
    for (size_t i = first; i < head->fields.count; i++) {
        HttpField field = fields[i];
        if (!is_named(&field, name)) {
            fields[i] = fields[kept];
            fields[kept++] = field;
        }
    }
    free_fields_from(head, kept);
}

void http_set(HttpHead *head, const char *name, const char *value)
{
    for (size_t i = 0; i < head->fields.count; i++) {
        HttpField *field = &head->fields.items[i];
        if (is_named(field, name)) {
            replace_text(&field->value, copy_text(value));
            remove_from(head, i + 1, field->name);
            return;
        }
    }
    http_add(head, name, value);
}

void http_remove(HttpHead *head, const char *name)
{
    remove_from(head, 0, name);
}

bool http_keeps_alive(const HttpHead *head)
{
    if (http_has_member(head, "Connection", "close"))
        return false;
    return head->minor > 0 || http_has_member(head, "Connection", "keep-alive");
}

// Without one of these, the next reader would take the message for another than the one checked.
static bool is_essential(const char *name)
{
    return strcmp(name, "host") == 0 || strcmp(name, "content-length") == 0 ||
           strcmp(name, "content-encoding") == 0;
}

void http_remove_hop_fields(HttpHead *head)
{
    static const char *const hop_fields[] = {
        "Connection", "Keep-Alive", "Proxy-Connection",  "Proxy-Authorization",
        "TE",         "Trailer",    "Transfer-Encoding", "Upgrade",
    };
    AUTO_STRINGS Strings named = http_members(head, "Connection");
    EACH (name, &named)
        if (!is_essential(*name))
            http_remove(head, *name);
    for (size_t i = 0; i < COUNT(hop_fields); i++)
        http_remove(head, hop_fields[i]);
}

static const struct {
    int status;
    const char *phrase;
} reasons[] = {
    {100, "Continue"},
    {101, "Switching Protocols"},
    {103, "Early Hints"},
    {200, "OK"},
    {201, "Created"},
    {202, "Accepted"},
    {204, "No Content"},
    {206, "Partial Content"},
    {301, "Moved Permanently"},
    {302, "Found"},
    {303, "See Other"},
    {304, "Not Modified"},
    {307, "Temporary Redirect"},
    {308, "Permanent Redirect"},
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {402, "Payment Required"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {406, "Not Acceptable"},
    {407, "Proxy Authentication Required"},
    {408, "Request Timeout"},
    {409, "Conflict"},
    {410, "Gone"},
    {411, "Length Required"},
    {412, "Precondition Failed"},
    {413, "Content Too Large"},
    {414, "URI Too Long"},
    {415, "Unsupported Media Type"},
    {416, "Range Not Satisfiable"},
    {417, "Expectation Failed"},
    {421, "Misdirected Request"},
    {422, "Unprocessable Content"},
    {426, "Upgrade Required"},
    {429, "Too Many Requests"},
    {431, "Request Header Fields Too Large"},
    {500, "Internal Server Error"},
    {501, "Not Implemented"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
    {504, "Gateway Timeout"},
    {505, "HTTP Version Not Supported"},
};

const char *http_reason(int status)
{
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].phrase;
    return "";
}
