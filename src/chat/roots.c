#include "chat/roots.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

#define SYSTEM_FOLDER "/etc/ssl/certs"
#define SYSTEM_BUNDLE SYSTEM_FOLDER "/ca-certificates.crt"
#define LONGEST_BUNDLE (8 * MIB)

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool is_hashed(const char *folder)
{
    AUTO_STRINGS Strings names = {0};
    AUTO_CLOSE int opened = open(folder, OPEN_FOLDER);
    if (opened < 0 || !list_folder(opened, ".", &names))
        return false;
    EACH (name, &names)
        if (ends_with(*name, ".0"))
            return true;
    return false;
}

static bool add_file(TrustedRoots *roots, const char *path, Error *error)
{
    AUTO_BUFFER Buffer contents = buffer_with_maximum(LONGEST_BUNDLE);
    if (!read_file(AT_FDCWD, path, &contents, error))
        return false;
    if (!strstr(buffer_text(&contents), "CERTIFICATE-----"))
        return fail(error, "%s holds no certificate; it must be in PEM form", path);
    return buffer_format(&roots->bundle, "%s\n", buffer_text(&contents));
}

bool trusted_roots_load(TrustedRoots *roots, const char *extra_file, Error *error)
{
    const char *folder = variable("SSL_CERT_DIR");
    const char *file = variable("SSL_CERT_FILE");
    if (!folder && is_hashed(SYSTEM_FOLDER))
        folder = SYSTEM_FOLDER;
    *roots =
        (TrustedRoots){folder ? copy_text(folder) : NULL, buffer_with_maximum(3 * LONGEST_BUNDLE)};
    bool repeats_folder = file && folder && strcmp(file, SYSTEM_BUNDLE) == 0 &&
                          strcmp(folder, SYSTEM_FOLDER) == 0 && is_hashed(folder);
    if (file && !repeats_folder && !add_file(roots, file, error))
        return fail_within(error, "SSL_CERT_FILE");
    // A bundle takes the place of libcurl's own, so that one has to be part of it.
    const char *built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (extra_file && !file && !folder && built_in)
        add_file(roots, built_in, &(Error){0});
    return !extra_file || add_file(roots, extra_file, error) || fail_within(error, "ca");
}

void trusted_roots_apply(const TrustedRoots *roots, CURL *handle)
{
    struct curl_blob bundle = {roots->bundle.data, roots->bundle.length, CURL_BLOB_NOCOPY};
    if (roots->folder && curl_easy_setopt(handle, CURLOPT_CAPATH, roots->folder) == CURLE_OK)
        curl_easy_setopt(handle, CURLOPT_CAINFO, NULL);
    if (bundle.len)
        curl_easy_setopt(handle, CURLOPT_CAINFO_BLOB, &bundle);
}

void trusted_roots_free(TrustedRoots *roots)
{
    replace_text(&roots->folder, NULL);
    buffer_free(&roots->bundle);
}
