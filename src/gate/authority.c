#include "gate/authority.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/memory.h"

enum {
    DAYS_VALID = 365,
    LONGEST_COMMON_NAME = 64,
    REMEMBERED = 64,
};

typedef struct {
    int id;
    const char *value;
} Extension;

static EVP_PKEY *own_key;
static EVP_PKEY *server_key;
static X509 *own_certificate;

static bool set_basics(X509 *certificate, const char *name, EVP_PKEY *key)
{
    uint64_t serial;
    return X509_set_version(certificate, X509_VERSION_3) &&
           RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), DAYS_VALID, 0, NULL) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                      (const unsigned char *)name, -1, -1, 0) &&
           X509_set_pubkey(certificate, key);
}

static bool add_extension(X509 *certificate, X509V3_CTX *context, Extension wanted)
{
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, context, wanted.id, wanted.value);
    bool ok = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return ok;
}

// Strict clients require both key identifiers, and a key usage.
static X509 *issue(const char *name, EVP_PKEY *key, const Extension *extensions)
{
    X509 *certificate = X509_new();
    X509 *issuer = own_certificate ? own_certificate : certificate;
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    bool ok =
        certificate && set_basics(certificate, name, key) &&
        X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
        add_extension(certificate, &context, (Extension){NID_subject_key_identifier, "hash"}) &&
        add_extension(certificate, &context,
                      (Extension){NID_authority_key_identifier, "keyid:always"});
    for (; ok && extensions->id; extensions++)
        ok = add_extension(certificate, &context, *extensions);
    if (ok && X509_sign(certificate, own_key, EVP_sha256()))
        return certificate;
    X509_free(certificate);
    return NULL;
}

char *authority_create(void)
{
    static const Extension extensions[] = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                           {NID_key_usage, "critical,keyCertSign,cRLSign"},
                                           {0}};
    own_key = EVP_EC_gen("P-256");
    server_key = EVP_EC_gen("P-256");
    own_certificate =
        own_key && server_key ? issue("cloche gate, for one run", own_key, extensions) : NULL;
    BIO *pem = BIO_new(BIO_s_mem());
    char *bytes = NULL;
    long length = own_certificate && PEM_write_bio_X509(pem, own_certificate)
                      ? BIO_get_mem_data(pem, &bytes)
                      : 0;
    char *text = length > 0 ? format("%.*s", (int)length, bytes) : NULL;
    BIO_free(pem);
    return text;
}

static X509 *issue_for(const Host *host)
{
    AUTO_FREE char *names =
        format("%s:%s%s", host->is_address ? "IP" : "DNS", host->name,
               strcmp(host->name, LOCALHOST) == 0 ? ",IP:127.0.0.1,IP:::1" : "");
    return issue(strlen(host->name) <= LONGEST_COMMON_NAME ? host->name : "inspected host",
                 server_key,
                 (const Extension[]){{NID_basic_constraints, "critical,CA:FALSE"},
                                     {NID_key_usage, "critical,digitalSignature"},
                                     {NID_ext_key_usage, "serverAuth"},
                                     {NID_subject_alt_name, names},
                                     {0}});
}

X509 *authority_certify(const Host *host)
{
    static struct {
        char *name;
        X509 *certificate;
    } issued[REMEMBERED];
    static size_t next;
    for (size_t i = 0; i < REMEMBERED; i++)
        if (issued[i].certificate && strcmp(issued[i].name, host->name) == 0)
            return issued[i].certificate;
    size_t slot = next++ % REMEMBERED;
    X509_free(issued[slot].certificate);
    replace_text(&issued[slot].name, copy_text(host->name));
    return issued[slot].certificate = issue_for(host);
}

EVP_PKEY *authority_server_key(void)
{
    return server_key;
}
