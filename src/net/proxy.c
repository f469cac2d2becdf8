#include "net/proxy.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "net/target.h"

bool proxy_parse(const char *url, Proxy *proxy, Error *error)
{
    const char *after_scheme = strstr(url, "://");
    if (after_scheme && strncasecmp(url, "http://", strlen("http://")) != 0)
        return fail(error, "only an http:// proxy can be used, not %.*s://", (int)strcspn(url, ":"),
                    url);
    const char *start = after_scheme ? after_scheme + strlen("://") : url;
    const char *at = strrchr(start, '@');
    const char *host = at ? at + 1 : start;
    AUTO_FREE char *authority = format("%.*s", (int)strcspn(host, "/"), host);
    if (!host_parse(authority, &proxy->host, error))
        return fail(error, "the proxy's host cannot be read; write http://HOST:PORT");
    if (!proxy->host.port)
        proxy->host.port = HTTP_PORT;
    AUTO_FREE char *user = at ? format("%.*s", (int)(at - start), start) : NULL;
    AUTO_FREE char *decoded = user ? percent_decode(user, "") : NULL;
    proxy->credentials = user ? format("%s%s", decoded, strchr(user, ':') ? "" : ":") : NULL;
    return true;
}

bool proxy_is_bypassed(const char *no_proxy, const Host *host)
{
    AUTO_STRINGS Strings entries = strings_split(no_proxy, ", \t");
    EACH (entry, &entries) {
        HostPattern pattern;
        Error ignored;
        if (!pattern_parse(*entry + (**entry == '.'), &pattern, &ignored))
            continue;
        HostPattern below = pattern;
        if (pattern.kind == PATTERN_NAME)
            below.kind = PATTERN_SUFFIX;
        if (pattern_matches(&pattern, host) || pattern_matches(&below, host))
            return true;
    }
    return false;
}
