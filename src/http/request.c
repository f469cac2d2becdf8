#include "http/request.h"

#include <errno.h>
#include <microhttpd.h>
#include <string.h>

typedef struct {
    HeaderVisitor *visit;
    void *context;
} HeaderWalk;

const char *request_header(const Request *request, const char *name)
{
    const char *value = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static enum MHD_Result visit_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    const HeaderWalk *walk = context;
    walk->visit(name, value ? value : "", walk->context);
    return MHD_YES;
}

void request_each_header(const Request *request, HeaderVisitor *visit, void *context)
{
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, visit_header,
                              &(HeaderWalk){visit, context});
}

int64_t request_length(const Request *request)
{
    const char *text = request_header(request, "Content-Length");
    return *request_header(request, "Transfer-Encoding") ? -1 : strtoll(text, NULL, 10);
}

const char *request_given(const Request *request, const char *name)
{
    return json_text_at(request->given, name);
}

int64_t request_number(const Request *request, const char *name, int64_t usual)
{
    const json_t *value = json_at(request->given, name);
    value = value ? value : json_at(request->body, name);
    return json_is_integer(value) ? json_integer_value(value) : usual;
}

void *request_keep(Request *request, size_t size, void (*release)(void *state))
{
    request->release = release;
    return request->state = allocate(size);
}
