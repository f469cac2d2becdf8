#include "supervisor/trust.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "jail/rootfs.h"
#include "policy/environment.h"
#include "policy/reach.h"

#define LARGEST_BUNDLE (4 * MIB)
#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"
enum {
    PEM_LINE_BYTES = 48,
    DER_SEQUENCE = 0x30,
    DER_LONG_LENGTH = 0x82,
};

static void add_der(const Buffer *der, Buffer *pem)
{
    buffer_add_text(pem, BEGIN "\n");
    for (size_t at = 0; at < der->length; at += PEM_LINE_BYTES) {
        char line[PEM_LINE_BYTES * 2];
        size_t length = der->length - at < PEM_LINE_BYTES ? der->length - at : PEM_LINE_BYTES;
        sodium_bin2base64(line, sizeof line, (const unsigned char *)der->data + at, length,
                          sodium_base64_VARIANT_ORIGINAL);
        buffer_format(pem, "%s\n", line);
    }
    buffer_add_text(pem, END "\n");
}

// Dropping every NUL makes ASCII of UTF-16, and indents and CRs go as well.
static void add_blocks(Buffer *text, Buffer *pem)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->length; i++) {
        char byte = (char)(text->data[i] == '\r' ? '\n' : text->data[i]);
        bool starts_line = !kept || text->data[kept - 1] == '\n';
        if (byte && !(starts_line && strchr(" \t\n", byte)))
            text->data[kept++] = byte;
    }
    text->data[kept] = '\0';
    const char *end = text->data;
    for (const char *start; (start = strstr(end, BEGIN)) && (end = strstr(start, END));) {
        end += strlen(END);
        size_t length = (size_t)(end - start);
        if (!memmem(start + 1, length - 1, "-----BEGIN", strlen("-----BEGIN"))) {
            buffer_add(pem, start, length);
            buffer_add_text(pem, "\n");
        }
    }
}

// A certificate starts with a long sequence within another. A key or a key store does not.
static bool is_der_certificate(const Buffer *contents)
{
    const unsigned char *bytes = (const unsigned char *)contents->data;
    return contents->length > 8 && bytes[0] == DER_SEQUENCE && bytes[1] == DER_LONG_LENGTH &&
           bytes[4] == DER_SEQUENCE && contents->length == 4 + ((size_t)bytes[2] << 8 | bytes[3]);
}

static char *read_certificates(const char *path, Error *error)
{
    AUTO_BUFFER Buffer contents = buffer_with_maximum(LARGEST_BUNDLE);
    Buffer pem = buffer_with_maximum(2 * LARGEST_BUNDLE);
    if (!read_file(AT_FDCWD, path, &contents, error))
        return NULL;
    if (is_der_certificate(&contents))
        add_der(&contents, &pem);
    else if (contents.length)
        add_blocks(&contents, &pem);
    if (!pem.length)
        error_set(error, "%s holds no whole certificate; it needs PEM (" BEGIN ") or DER", path);
    return pem.data;
}

bool trust_gather(const Network *network, GateOrders *orders, Error *error)
{
    EACH (path, &network->ca) {
        char *certificates = read_certificates(*path, error);
        if (!certificates)
            return fail_within(error, "ca");
        strings_add(&orders->roots, *path);
        strings_take(&orders->roots, certificates);
    }
    // As in OpenSSL, a variable that names nothing usable is passed over.
    const char *named = getenv("SSL_CERT_FILE");
    bool is_the_systems = false;
    for (const char *const *bundle = system_bundles; named && *bundle; bundle++)
        is_the_systems |= strcmp(named, *bundle) == 0;
    Error ignored;
    if (named && !is_the_systems && network->allowed.count)
        orders->host_roots = read_certificates(named, &ignored);
    return true;
}

bool trust_differs(const Network *network, const GateOrders *orders)
{
    return network_ends_tls(network) || orders->roots.count || orders->host_roots;
}

void trust_point_at_bundle(Strings *environment)
{
    static const char *const names[] = {
        "SSL_CERT_FILE",       "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
        "GIT_SSL_CAINFO",      "PIP_CERT",           "CARGO_HTTP_CAINFO",
        "AWS_CA_BUNDLE",       "DENO_CERT",          "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
        "NODE_EXTRA_CA_CERTS",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        if (!variables_get(environment, names[i]))
            variables_set(environment, names[i],
                          i + 1 < COUNT(names) ? TRUSTED_BUNDLE_PATH : EXTRA_ROOTS_PATH);
}

void trust_add_files(const GateOrders *orders, const char *authority, Strings *files)
{
    Buffer extra = buffer_with_maximum(16 * LARGEST_BUNDLE);
    buffer_add_text(&extra, authority);
    for (size_t i = 1; i < orders->roots.count; i += 2)
        buffer_add_text(&extra, orders->roots.items[i]);
    buffer_add_text(&extra, orders->host_roots ? orders->host_roots : "");
    AUTO_BUFFER Buffer system = buffer_with_maximum(LARGEST_BUNDLE);
    Error ignored;
    for (const char *const *bundle = system_bundles;
         *bundle && !orders->host_roots && !system.length; bundle++)
        read_file(AT_FDCWD, *bundle, &system, &ignored);
    strings_add(files, TRUSTED_BUNDLE_PATH);
    strings_take(files, format("%s%s", buffer_text(&extra), buffer_text(&system)));
    strings_add(files, EXTRA_ROOTS_PATH);
    strings_take(files, buffer_take(&extra));
}
