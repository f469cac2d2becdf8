#include "gate/mock.h"

#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/text.h"
#include "gate/exchange.h"
#include "net/target.h"

#define ALL_FILES (64 * MIB)

typedef struct {
    const Mock *mock;
    const MockRoute *route;
    Bytes content;
} Answer;

static LIST(Answer) answers;

bool mock_prepare(Error *error)
{
    size_t room = ALL_FILES;
    EACH (mock, &gate.network->mock) {
        EACH (route, &mock->routes) {
            Buffer content = buffer_with_maximum(room);
            if (route->file && !read_file(AT_FDCWD, route->file, &content, error))
                return fail_within(error, "mock (its files may hold %zuM in all)", ALL_FILES / MIB);
            room -= content.length;
            const char *text = route->text ? route->text : "";
            *APPEND(&answers) = (Answer){mock, route,
                                         content.length ? (Bytes){content.data, content.length}
                                                        : (Bytes){text, strlen(text)}};
        }
    }
    return true;
}

static const char *guess_type(const Answer *answer)
{
    static const char *const types[][2] = {
        {".json", "application/json"},
        {".html", "text/html; charset=utf-8"},
        {".txt", "text/plain; charset=utf-8"},
        {".sse", "text/event-stream"},
        {".csv", "text/csv"},
        {".xml", "application/xml"},
        {".js", "text/javascript"},
        {".css", "text/css"},
        {".png", "image/png"},
        {".pdf", "application/pdf"},
    };
    const char *file = answer->route->file;
    if (!file)
        return strspn(answer->content.data, "{[") ? "application/json"
                                                  : "text/plain; charset=utf-8";
    const char *ending = strrchr(file, '.');
    for (size_t i = 0; ending && i < COUNT(types); i++)
        if (strcasecmp(ending, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static bool matches(const MockRoute *route, const Exchange *exchange)
{
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    return (!route->method || strcmp(route->method, "*") == 0 ||
            strcmp(route->method, method) == 0 || strcmp(route->method, exchange->method) == 0) &&
           (!route->path || target_surely_matches(exchange->path, route->path));
}

static void give(Exchange *exchange, const Answer *answer)
{
    HttpHead *head = &exchange->reply.head;
    reply_begin_own(exchange, (int)answer->route->status);
    EACH (header, &answer->route->headers) {
        size_t length = strcspn(*header, ":");
        AUTO_FREE char *name = format("%.*s", (int)length, *header);
        http_add(head, name, *header + length + strlen(": "));
    }
    if (!http_get(head, "Content-Type") && answer->content.length)
        http_add(head, "Content-Type", guess_type(answer));
    reply_supply(exchange, answer->content);
}

void mock_answer(Connection *connection)
{
    Exchange *exchange = connection->exchange;
    EACH (answer, &answers) {
        if (mock_serves(answer->mock, &connection->host) && matches(answer->route, exchange)) {
            give(exchange, answer);
            return;
        }
    }
    report_notice("the mock for %s has no route for %s %s", connection->host.name, exchange->method,
                  exchange->path);
    reply_with_text(exchange, 404, "cloche: the mock has no such route\n");
}
