// Each line is one part of one exchange, so that exchanges can overlap and no body is held whole.
#include "gate/transcript.h"

#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "gate/base64.h"
#include "gate/secrets.h"
#include "record/json.h"
#include "record/scrub.h"

#define FIXED_BOUNDARY "cloche-boundary"
#define SCRUBBED_COOKIE "scrubbed"
#define LARGEST_PIECE (16 * MIB)

static int64_t kept;
static int64_t bytes_kept;
static bool is_truncated;

int64_t transcripts_kept(void)
{
    return kept;
}

bool transcripts_truncated(void)
{
    return is_truncated;
}

// Takes `fields` over.
static void write_part(const Transcript *transcript, const char *part, json_t *fields)
{
    AUTO_JSON json_t *line =
        json_pack("{sI ss}", "exchange", (json_int_t)transcript->number, "part", part);
    json_object_update_new(line, fields);
    AUTO_BUFFER Buffer text = buffer_with_maximum(LARGEST_PIECE);
    if (!transcript->number || is_truncated)
        return;
    int64_t limit = gate.network->record_net_limit;
    is_truncated = !json_add_line(&text, line) || (int64_t)text.length > limit - bytes_kept;
    if (is_truncated) {
        report_notice("the recording is full at %s, so a replay will lack the rest; raise it with "
                      "--record-net-limit",
                      show_size(limit).text);
        return;
    }
    bytes_kept += (int64_t)text.length;
    report_exchanges(text.data, text.length);
}

static void write_content(const Transcript *transcript, const char *part, const Buffer *content)
{
    if (!content->length || !transcript->number || is_truncated)
        return;
    bool is_text =
        strlen(content->data) == content->length && is_utf8(content->data, content->length);
    AUTO_FREE char *encoded =
        is_text ? NULL : base64_encode((Bytes){content->data, content->length});
    write_part(transcript, part,
               json_pack("{ss}", is_text ? "text" : "base64", is_text ? content->data : encoded));
}

static json_t *clean_text(const Transcript *transcript, const char *text)
{
    AUTO_FREE char *scrubbed = replace_all(&gate.unrecordable, text);
    AUTO_FREE char *fixed = replace_all(&transcript->boundary, scrubbed);
    return json_text(fixed);
}

// A credential that the gate was never told of is left out too. A cookie that a server sets keeps
// its name and attributes, since a client acts on those.
static char *without_credential(const HttpField *field)
{
    const char *value = field->value;
    size_t name_length = strcspn(value, "=;");
    if (strcasecmp(field->name, "Set-Cookie") == 0 && value[name_length] == '=')
        return format("%.*s=" SCRUBBED_COOKIE "%s", (int)name_length, value,
                      value + strcspn(value, ";"));
    bool is_private = is_credential_header(field->name) || strcasestr(field->name, "cookie");
    return copy_text(is_private ? SCRUBBED : value);
}

static json_t *clean_headers(const Transcript *transcript, const HttpHead *head)
{
    json_t *headers = json_array();
    EACH (field, &head->fields) {
        AUTO_FREE char *value = without_credential(field);
        json_array_append_new(headers, json_pack("[oo]", clean_text(transcript, field->name),
                                                 clean_text(transcript, value)));
    }
    return headers;
}

static void note_boundary(Transcript *transcript, const char *type)
{
    const char *boundary = type ? strcasestr(type, "boundary=") : NULL;
    if (!boundary || strncasecmp(type, "multipart/", strlen("multipart/")) != 0)
        return;
    boundary += strlen("boundary=");
    boundary += *boundary == '"';
    AUTO_FREE char *text = format("%.*s", (int)strcspn(boundary, "\";"), boundary);
    if (strlen(text) >= strlen(FIXED_BOUNDARY))
        needles_add(&transcript->boundary, text, FIXED_BOUNDARY);
}

Transcript *transcript_open(const Connection *connection, const HttpHead *request)
{
    if (connection->is_inbound || !(gate.network->record_net || gate.network->replay))
        return NULL;
    Transcript *transcript = allocate(sizeof *transcript);
    bool is_secure = connection->client.tls != NULL;
    Host host = connection->host;
    if (host.port == (is_secure ? HTTPS_PORT : HTTP_PORT) && !strchr(host.name, ':'))
        host.port = 0;
    AUTO_FREE char *url =
        format("http%s://%s%s", is_secure ? "s" : "", host_text(&host).text, request->target);
    AUTO_FREE char *scrubbed = replace_all(&gate.unrecordable, url);
    *transcript = (Transcript){.connection = connection,
                               .method = replace_all(&gate.unrecordable, request->method),
                               .url = text_as_utf8(scrubbed),
                               .start = buffer_with_maximum(TRANSCRIPT_KEPT_START),
                               .hash = EVP_MD_CTX_new(),
                               .without_boundary = {&transcript->boundary},
                               .request_scrubber = {&gate.unrecordable},
                               .reply_scrubber = {&gate.unrecordable}};
    if (!transcript->hash || !EVP_DigestInit(transcript->hash, EVP_sha256()))
        abort();
    note_boundary(transcript, http_get(request, "Content-Type"));
    return transcript;
}

void transcript_request(Transcript *transcript, const HttpHead *request)
{
    if (!transcript || !gate.network->record_net || is_truncated)
        return;
    transcript->number = kept + 1;
    write_part(transcript, "request",
               json_pack("{si sI ss ss so}", "format", EXCHANGES_FORMAT, "connection",
                         (json_int_t)transcript->connection->id, "method", transcript->method,
                         "url", transcript->url, "headers", clean_headers(transcript, request)));
    kept += !is_truncated;
}

void transcript_request_body(Transcript *transcript, Bytes piece, bool last)
{
    if (!transcript)
        return;
    AUTO_BUFFER Buffer scrubbed = buffer_with_maximum(LARGEST_PIECE);
    AUTO_BUFFER Buffer clean = buffer_with_maximum(LARGEST_PIECE);
    replacer_add(&transcript->request_scrubber, piece, last, &scrubbed);
    replacer_add(&transcript->without_boundary, (Bytes){buffer_text(&scrubbed), scrubbed.length},
                 last, &clean);
    EVP_DigestUpdate(transcript->hash, clean.data, clean.length);
    size_t room = transcript->start.maximum - transcript->start.length;
    buffer_add(&transcript->start, clean.data, clean.length < room ? clean.length : room);
    write_content(transcript, "request_body", &clean);
    if (!last)
        return;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    EVP_DigestFinal(transcript->hash, digest, &length);
    AUTO_FREE char *hex = hex_encode(digest, length);
    snprintf(transcript->sha256, sizeof transcript->sha256, "%s", hex);
    write_part(transcript, "request_end", json_pack("{ss}", "sha256", hex));
}

void transcript_reply(Transcript *transcript, const HttpHead *reply)
{
    if (transcript && transcript->number)
        write_part(transcript, "reply",
                   json_pack("{si so so}", "status", reply->status, "reason",
                             clean_text(transcript,
                                        reply->reason ? reply->reason : http_reason(reply->status)),
                             "headers", clean_headers(transcript, reply)));
}

void transcript_reply_body(Transcript *transcript, Bytes piece, bool last)
{
    if (!transcript || !transcript->number)
        return;
    AUTO_BUFFER Buffer clean = buffer_with_maximum(LARGEST_PIECE);
    replacer_add(&transcript->reply_scrubber, piece, last, &clean);
    write_content(transcript, "reply_body", &clean);
    if (last)
        write_part(transcript, "reply_end", json_object());
}

void transcript_free(Transcript *transcript)
{
    if (!transcript)
        return;
    free(transcript->method);
    free(transcript->url);
    EVP_MD_CTX_free(transcript->hash);
    needles_free(&transcript->boundary);
    buffer_free(&transcript->start);
    buffer_free(&transcript->without_boundary.tail);
    buffer_free(&transcript->request_scrubber.tail);
    buffer_free(&transcript->reply_scrubber.tail);
    free(transcript);
}
