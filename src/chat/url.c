#include "chat/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

// In lower case, and as libcurl reads it, since that is where a key would go. NULL for a bad URL.
static char *host_of(const char *url)
{
    CURLU *parts = curl_url();
    char *found = NULL;
    if (parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK)
        curl_url_get(parts, CURLUPART_HOST, &found, 0);
    char *host = found ? copy_text(found) : NULL;
    for (char *letter = host; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    curl_free(found);
    curl_url_cleanup(parts);
    return host;
}

static size_t scheme_length(const char *url)
{
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < COUNT(schemes); i++)
        if (strncasecmp(url, schemes[i], strlen(schemes[i])) == 0)
            return strlen(schemes[i]);
    return 0;
}

static bool check_url(const char *url, Error *error)
{
    if (!scheme_length(url))
        return fail(error, "`url` must start with http:// or https://");
    const char *authority = url + scheme_length(url);
    size_t length = strcspn(authority, "/?#");
    if (memchr(authority, '@', length))
        return fail(error, "`url` holds a user name or a password; use `key-env` or `headers`");
    AUTO_FREE char *host = length ? host_of(url) : NULL;
    return host || fail(error, "`url` is not well formed; write it as in http://127.0.0.1:8000/v1");
}

// What `path` lacks of `wanted`, given that it may end with the first steps of that.
static const char *missing_steps(const char *path, const char *wanted)
{
    for (size_t length = strlen(wanted); length; length--) {
        AUTO_FREE char *start = format("%.*s", (int)length, wanted);
        if ((!wanted[length] || wanted[length] == '/') && ends_with(path, start))
            return wanted + length;
    }
    return wanted;
}

char *request_url_from(const Dialect *dialect, const char *written, Error *error)
{
    if (!check_url(written, error))
        return NULL;
    if (!dialect->path)
        return copy_text(written);
    const char *authority = written + scheme_length(written);
    const char *start = authority + strcspn(authority, "/?#");
    const char *query = start + strcspn(start, "?#");
    const char *end = query;
    while (end > start && end[-1] == '/')
        end--;
    AUTO_FREE char *path = format("%.*s", (int)(end - start), start);
    const char *version = !*path && dialect->version_path ? dialect->version_path : "";
    bool takes_whole_path = dialect->version_path && !ends_with(path, dialect->path);
    return format("%.*s%s%s%.*s", (int)(end - written), written, version,
                  takes_whole_path ? dialect->path : missing_steps(path, dialect->path),
                  (int)strcspn(query, "#"), query);
}

bool url_leads_to(const char *url, const char *host)
{
    AUTO_FREE char *own = scheme_length(url) == strlen("https://") ? host_of(url) : NULL;
    return own && host && (*host == '.' ? ends_with(own, host) : strcmp(own, host) == 0);
}

bool url_is_azure(const char *url)
{
    return url_leads_to(url, ".openai.azure.com") ||
           url_leads_to(url, ".cognitiveservices.azure.com") ||
           url_leads_to(url, ".services.ai.azure.com");
}

bool url_is_loopback(const char *url)
{
    AUTO_FREE char *host = host_of(url);
    struct in_addr address;
    if (!host)
        return false;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == 127 || !address.s_addr;
    return strcmp(host, "localhost") == 0 || ends_with(host, ".localhost") ||
           strcmp(host, "[::1]") == 0;
}

char *url_host_and_port(const char *url)
{
    CURLU *parts = curl_url();
    char *host = NULL, *port = NULL;
    if (parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK) {
        curl_url_get(parts, CURLUPART_HOST, &host, 0);
        curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    }
    char *joined = format("%s:%s", host ? host : "", port ? port : "");
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return joined;
}
