// OpenSSL hashes six times faster than libsodium but takes milliseconds to start, so it is
// loaded only once there is enough to hash.
#include "record/digest.h"

#include <dlfcn.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

#define WORTH_LOADING (2 * MIB)

#define OPENSSL_CALLS(X) \
    X(EVP_MD_CTX_new) \
    X(EVP_MD_CTX_free) \
    X(EVP_DigestInit) \
    X(EVP_DigestUpdate) \
    X(EVP_DigestFinal) \
    X(EVP_sha256) \
    X(EVP_sha1)
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) loaded = loaded && (openssl.name = dlsym(library, #name));

static struct {
    OPENSSL_CALLS(DECLARE)
} openssl;

static bool load_openssl(void)
{
    static bool tried;
    static bool loaded;
    if (!tried) {
        tried = true;
        void *library = dlopen("libcrypto.so.3", RTLD_LAZY);
        loaded = library != NULL;
        OPENSSL_CALLS(LOAD)
    }
    return loaded;
}

static EVP_MD_CTX *openssl_begin(const EVP_MD *kind)
{
    EVP_MD_CTX *context = openssl.EVP_MD_CTX_new();
    if (context && openssl.EVP_DigestInit(context, kind))
        return context;
    openssl.EVP_MD_CTX_free(context);
    return NULL;
}

static Digest openssl_finish(EVP_MD_CTX *context)
{
    unsigned char raw[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    Digest digest;
    openssl.EVP_DigestFinal(context, raw, &length);
    openssl.EVP_MD_CTX_free(context);
    sodium_bin2hex(digest.hex, sizeof digest.hex, raw, length);
    return digest;
}

void digest_preload(void)
{
    // The first digest reads OpenSSL's configuration.
    EVP_MD_CTX *context = load_openssl() ? openssl_begin(openssl.EVP_sha1()) : NULL;
    if (context)
        openssl_finish(context);
}

Digest digest_from_raw(const unsigned char raw[32])
{
    Digest digest;
    sodium_bin2hex(digest.hex, sizeof digest.hex, raw, 32);
    return digest;
}

Digest sha256_finish(crypto_hash_sha256_state *state)
{
    unsigned char raw[32];
    crypto_hash_sha256_final(state, raw);
    return digest_from_raw(raw);
}

Digest sha256_bytes(const void *bytes, size_t length)
{
    unsigned char raw[32];
    crypto_hash_sha256(raw, bytes, length);
    return digest_from_raw(raw);
}

bool sha256_file(int fd, Digest *digest)
{
    static uint64_t asked_so_far;
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    asked_so_far += (uint64_t)status.st_size;
    EVP_MD_CTX *fast = asked_so_far >= WORTH_LOADING && load_openssl() ? openssl_begin(openssl.EVP_sha256()) : NULL;
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    unsigned char chunk[64 * KIB];
    ssize_t length;
    for (off_t at = 0; (length = TEMP_FAILURE_RETRY(pread(fd, chunk, sizeof chunk, at))) > 0; at += length) {
        if (fast)
            openssl.EVP_DigestUpdate(fast, chunk, (size_t)length);
        else
            crypto_hash_sha256_update(&state, chunk, (size_t)length);
    }
    *digest = fast ? openssl_finish(fast) : sha256_finish(&state);
    return length == 0;
}

bool digest_equal(const Digest *left, const Digest *right)
{
    return strcmp(left->hex, right->hex) == 0;
}

bool git_blob_id(const Buffer *contents, Digest *id, Error *error)
{
    EVP_MD_CTX *context = load_openssl() ? openssl_begin(openssl.EVP_sha1()) : NULL;
    if (!context)
        return fail(error, "a patch needs SHA-1 from libcrypto.so.3; install OpenSSL 3");
    AUTO_FREE char *header = format("blob %zu", contents->length);
    openssl.EVP_DigestUpdate(context, header, strlen(header) + 1);
    openssl.EVP_DigestUpdate(context, buffer_text(contents), contents->length);
    *id = openssl_finish(context);
    return true;
}
