#include "http/listener.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "http/access.h"
#include "http/links.h"
#include "http/origin.h"
#include "http/routes.h"

#define STACK MIB
#define CONNECTION_MEMORY (64 * KIB) // so also the largest head
#define NO_MARKUP "default-src 'none'; frame-ancestors 'none'; sandbox"
enum {
    SPARE_CONNECTIONS = 256
};

static struct {
    const ListenerSettings *settings;
    struct MHD_Daemon *outer, *inner;
    atomic_int_fast64_t requests;
    atomic_bool is_draining;
} listener;

static void on_connection(void *unused, struct MHD_Connection *connection, void **link,
                          enum MHD_ConnectionNotificationCode what)
{
    (void)unused;
    if (what == MHD_CONNECTION_NOTIFY_STARTED)
        *link = link_add(connection);
    else
        link_remove(*link);
}

static void *on_first_line(void *unused, const char *target, struct MHD_Connection *connection)
{
    (void)unused;
    Link *link =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    Request *request = allocate(sizeof *request);
    *request =
        (Request){connection, link, .raw_target = copy_text(target ? target : ""),
                  .asker.line = link_socket(link), .outgoing = buffer_with_maximum(SIZE_MAX / 2)};
    link_await(link, AWAITS_HEAD);
    return request;
}

// No one project may take all of the room.
static bool admit(Request *request, Error *error)
{
    Project *project = request->asker.project;
    int64_t most = listener.settings->most_requests;
    if (listener.is_draining)
        return refuse(error, STATUS_UNAVAILABLE, "the server is shutting down");
    if (!project)
        return true;
    if (!quota_take(&project->requests, 1, most - most / 4))
        return refuse(error, STATUS_FULL, "the project has too many requests open");
    request->is_admitted = quota_take(&listener.requests, 1, most);
    project->requests -= !request->is_admitted;
    link_set_token(request->link, &request->asker.token);
    return request->is_admitted || refuse(error, STATUS_FULL, "the server is full");
}

static bool fail_as_too_large(const Request *request, Error *error)
{
    return refuse(error, STATUS_TOO_LARGE, "this route takes a body of at most %zu KiB",
                  request->received.maximum / KIB);
}

static bool begin(Request *request, Error *error)
{
    if (!origin_check(request, listener.settings->names, error) ||
        !request_target_parse(request->raw_target, &request->target, error) ||
        !routes_find(request, error) || !access_check(request, error) || !admit(request, error) ||
        !route_check_parameters(request, error))
        return false;
    const Route *route = request->route;
    if (route->takes_upload)
        return route->handle(request, error);
    if (*request_header(request, "Content-Encoding") &&
        !word_is_among(request_header(request, "Content-Encoding"), "identity"))
        return refuse(error, STATUS_WRONG_TYPE, "this route takes no compressed body");
    request->received = buffer_with_maximum(route->is_open ? 0 : route->largest_body);
    return request_length(request) <= (int64_t)request->received.maximum ||
           fail_as_too_large(request, error);
}

static enum MHD_Result answer(Request *request)
{
    if (!MHD_get_response_header(request->response, "Content-Security-Policy"))
        reply_header(request, "Content-Security-Policy", NO_MARKUP);
    reply_header(request, "X-Content-Type-Options", "nosniff");
    reply_header(request, "Cache-Control", "no-store");
    if (request->asker.project)
        request->asker.project->answers[request->status / 100 % 6]++;
    if (request->is_endless)
        link_mark_endless(request->link);
    request->is_queued = true;
    link_await(request->link, AWAITS_READER);
    return MHD_queue_response(request->connection, (unsigned)request->status, request->response);
}

// With no body to come, the answer waits for the next call: an early one closes the connection.
static enum MHD_Result on_head(Request *request)
{
    Error error = {0};
    request->has_begun = true;
    link_await_nothing(request->link);
    if (!begin(request, &error))
        reply_error(request, &error);
    if (request->response && request_length(request))
        return answer(request);
    link_await(request->link, request->take ? AWAITS_UPLOAD : AWAITS_BODY);
    return MHD_YES;
}

static enum MHD_Result on_body(Request *request, Bytes bytes)
{
    Error error = {0};
    if (request->take)
        link_await_nothing(request->link);
    if (request->take ? request->take(request, bytes, &error)
                      : buffer_add(&request->received, bytes.data, bytes.length) ||
                            fail_as_too_large(request, &error)) {
        if (request->take)
            link_await(request->link, AWAITS_UPLOAD);
        return MHD_YES;
    }
    link_await_nothing(request->link);
    reply_error(request, &error);
    AUTO_JSON json_t *body = describe_error(request, &error);
    link_answer_now(request->link, error_status(&error), body);
    link_linger(request->link, request->is_admitted);
    return MHD_NO;
}

static enum MHD_Result on_end(Request *request)
{
    Error error = {0};
    request->has_read_all = true;
    link_await_nothing(request->link);
    if (!request->response && !(request->finish ? request->finish(request, &error)
                                                : route_read_body(request, &error) &&
                                                      request->route->handle(request, &error)))
        reply_error(request, &error);
    buffer_free(&request->received);
    return answer(request);
}

static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *length, void **context)
{
    (void)unused, (void)connection, (void)path, (void)version;
    Request *request = *context;
    Bytes part = {bytes, *length};
    request->method = method;
    *length = 0;
    if (request->is_queued)
        return MHD_YES;
    return !request->has_begun ? on_head(request)
           : part.length       ? on_body(request, part)
                               : on_end(request);
}

static void on_completed(void *unused, struct MHD_Connection *connection, void **context,
                         enum MHD_RequestTerminationCode how)
{
    (void)unused, (void)connection;
    Request *request = *context;
    if (!request)
        return;
    *context = NULL;
    if (request->release)
        request->release(request->state);
    if (request->is_admitted) {
        request->asker.project->requests--;
        listener.requests--;
    }
    link_set_token(request->link, NULL);
    link_await(request->link, AWAITS_NEXT_REQUEST);
    if (request->is_queued && !request->has_read_all && how == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        link_linger(request->link, request->is_admitted);
    if (request->response)
        MHD_destroy_response(request->response);
    box_drop(&request->box);
    json_decref(request->given);
    json_decref(request->body);
    buffer_free(&request->received);
    buffer_free(&request->outgoing);
    request_target_free(&request->target);
    free(request->raw_target);
    free(request->state);
    free(request);
}

static size_t most_connections(void)
{
    return (size_t)listener.settings->most_requests + SPARE_CONNECTIONS;
}

static struct MHD_Daemon *start_daemon(int socket, const char *certificate, const char *key)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                     MHD_USE_POLL | MHD_USE_ITC;
    // clang-format off
    return MHD_start_daemon(flags | (certificate ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(most_connections() + SPARE_CONNECTIONS),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_THREAD_STACK_SIZE, STACK,
        MHD_OPTION_STRICT_FOR_CLIENT, 1,
        MHD_OPTION_ARRAY, certificate ? tls : &tls[COUNT(tls) - 1],
        MHD_OPTION_END);
    // clang-format on
}

bool listener_open(const ListenerSettings *settings, Error *error)
{
    listener.settings = settings;
    access_open();
    if (!links_open(most_connections(), error))
        return false;
    listener.outer = start_daemon(settings->socket, settings->certificate, settings->key);
    return listener.outer || fail(error, "cannot start the HTTP server");
}

int listener_inner_port(Error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct sockaddr_in address;
    pthread_mutex_lock(&lock);
    if (!listener.inner) {
        AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(fd, SOMAXCONN) == 0 &&
            getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0)
            listener.inner = start_daemon(take_fd(&fd), NULL, NULL);
    }
    int port =
        listener.inner ? ntohs(address.sin_port) : fail_errno(error, "cannot listen on 127.0.0.1");
    pthread_mutex_unlock(&lock);
    return port;
}

int64_t listener_requests(void)
{
    return listener.requests;
}

void listener_drain(void)
{
    listener.is_draining = true;
    links_cut(true);
}

void listener_close(void)
{
    if (!listener.settings)
        return;
    links_cut(false);
    if (listener.outer)
        MHD_stop_daemon(listener.outer);
    if (listener.inner)
        MHD_stop_daemon(listener.inner);
    links_close();
}
