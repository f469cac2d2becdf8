#include "chat/wire.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"
#include "chat/retry.h"
#include "chat/url.h"

#define CONNECT_MILLISECONDS 20000L
#define PROBE_MILLISECONDS 2000L

typedef struct {
    char *retry_after_ms, *retry_after, *location;
} NotedHeaders;

static Strings pinned;

void wire_pin_names(const Strings *pins)
{
    pinned = *pins;
}

static struct curl_slist *pins_for(const char *url)
{
    struct curl_slist *pins = NULL;
    AUTO_FREE char *host = url_host_and_port(url);
    EACH (text, &pinned) {
        int length = (int)strcspn(*text, "=");
        AUTO_FREE char *line =
            format("%.*s%s:%s", length, *text, strrchr(host, ':'), *text + length + 1);
        pins = curl_slist_append(pins, line);
    }
    return pins;
}

bool wire_settings_load(WireSettings *settings, Error *error)
{
    const Api *endpoint = settings->endpoint;
    settings->pins = pins_for(endpoint->request_url);
    settings->headers = curl_slist_append(NULL, "Expect:");
    EACH (header, &endpoint->request_headers)
        settings->headers = curl_slist_append(settings->headers, *header);
    bool needs_roots = endpoint->ca || strncasecmp(endpoint->request_url, "https:", 6) == 0;
    return !needs_roots || trusted_roots_load(&settings->roots, endpoint->ca, error);
}

void wire_settings_free(WireSettings *settings)
{
    curl_slist_free_all(settings->headers);
    curl_slist_free_all(settings->pins);
    trusted_roots_free(&settings->roots);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *body)
{
    return buffer_add(body, bytes, size * count) ? size * count : 0;
}

static void note_header(char **slot, const char *name, const char *line, size_t length)
{
    if (length < strlen(name) || strncasecmp(line, name, strlen(name)) != 0)
        return;
    AUTO_FREE char *value = format("%.*s", (int)(length - strlen(name)), line + strlen(name));
    replace_text(slot, copy_text(trim(value)));
}

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
    NotedHeaders *noted = context;
    note_header(&noted->retry_after_ms, "retry-after-ms:", line, size * count);
    note_header(&noted->retry_after, "retry-after:", line, size * count);
    note_header(&noted->location, "location:", line, size * count);
    return size * count;
}

// libcurl calls this about once a second while it waits.
static int on_progress(void *pace, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    return pace_is_stopping(pace);
}

static void set_limits(CURL *wire, const WireSettings *settings)
{
    long milliseconds = (long)((settings->endpoint->timeout + MILLISECOND - 1) / MILLISECOND);
    curl_easy_setopt(wire, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(wire, CURLOPT_TIMEOUT_MS, milliseconds);
    curl_easy_setopt(wire, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_MILLISECONDS);
    curl_easy_setopt(wire, CURLOPT_UPLOAD_BUFFERSIZE, (long)(16 * KIB));
    curl_easy_setopt(wire, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(wire, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(wire, CURLOPT_XFERINFODATA, &settings->pace);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(wire, CURLOPT_QUICK_EXIT, 1L); // a stop does not wait for a name server
#endif
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(wire, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(wire, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

CURL *wire_open(const WireSettings *settings)
{
    CURL *wire = curl_easy_init();
    if (!wire) // out of heap
        abort();
    curl_easy_setopt(wire, CURLOPT_URL, settings->endpoint->request_url);
    curl_easy_setopt(wire, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(wire, CURLOPT_HTTPHEADER, settings->headers);
    curl_easy_setopt(wire, CURLOPT_RESOLVE, settings->pins);
    curl_easy_setopt(wire, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(wire, CURLOPT_WRITEFUNCTION, on_body);
    if (url_is_loopback(settings->endpoint->request_url))
        curl_easy_setopt(wire, CURLOPT_PROXY, "");
    set_limits(wire, settings);
    trusted_roots_apply(&settings->roots, wire);
    return wire;
}

static int status_of(CURL *wire)
{
    long status = 0;
    curl_easy_getinfo(wire, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static AttemptKind kind_of_failure(CURL *wire, CURLcode code)
{
    long sent = 0;
    long tunnel_status = 0;
    curl_easy_getinfo(wire, CURLINFO_REQUEST_SIZE, &sent);
    curl_easy_getinfo(wire, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return ATTEMPT_STOPPED;
    case CURLE_OPERATION_TIMEDOUT:
        return sent ? ATTEMPT_TIMED_OUT : ATTEMPT_UNREACHABLE;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
        return ATTEMPT_UNREACHABLE;
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return ATTEMPT_UNTRUSTED;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return ATTEMPT_FOREIGN;
    default:
        return tunnel_status >= 300 ? ATTEMPT_UNREACHABLE : ATTEMPT_BROKEN;
    }
}

static Attempt attempt_from(CURL *wire, CURLcode code, const NotedHeaders *noted,
                            const Buffer *body)
{
    int status = status_of(wire);
    if (status / 100 == 3)
        return (Attempt){ATTEMPT_REFUSED, status,
                         .detail = noted->location ? format("to %s", noted->location) : NULL};
    if (status >= 400 && code != CURLE_ABORTED_BY_CALLBACK)
        return attempt_from_refusal(status, body);
    if (body->overflowed)
        return (Attempt){ATTEMPT_UNREADABLE, .detail = copy_text("it is over 8 MiB")};
    if (code == CURLE_OK)
        return (Attempt){ATTEMPT_ANSWERED};
    AttemptKind kind = kind_of_failure(wire, code);
    const char *detail = kind == ATTEMPT_FOREIGN ? "not HTTP" : curl_easy_strerror(code);
    return (Attempt){kind, .detail = kind == ATTEMPT_TIMED_OUT ? NULL : copy_text(detail)};
}

Attempt wire_post(CURL *wire, const Buffer *request, Buffer *body)
{
    NotedHeaders noted = {0};
    curl_easy_setopt(wire, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->length);
    curl_easy_setopt(wire, CURLOPT_POSTFIELDS, buffer_text(request));
    curl_easy_setopt(wire, CURLOPT_WRITEDATA, body);
    curl_easy_setopt(wire, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(wire, CURLOPT_HEADERDATA, &noted);
    CURLcode code = curl_easy_perform(wire);
    Attempt attempt = attempt_from(wire, code, &noted, body);
    attempt.wait = wait_asked(noted.retry_after_ms, noted.retry_after, wall_now());
    free(noted.retry_after_ms);
    free(noted.retry_after);
    free(noted.location);
    return attempt;
}

int wire_probe(CURL *wire)
{
    AUTO_BUFFER Buffer body = buffer_with_maximum(64 * KIB);
    curl_easy_setopt(wire, CURLOPT_TIMEOUT_MS, PROBE_MILLISECONDS);
    curl_easy_setopt(wire, CURLOPT_WRITEDATA, &body);
    curl_easy_perform(wire);
    return status_of(wire);
}
