#include "gate/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

#include "gate/authority.h"

static const unsigned char http_1_1[] = "\x08http/1.1";
static SSL_CTX *accepting;
static SSL_CTX *connecting;

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *length,
                           const unsigned char *offered, unsigned offered_length, void *context)
{
    (void)tls, (void)context;
    if (SSL_select_next_proto((unsigned char **)chosen, length, http_1_1, sizeof http_1_1 - 1,
                              offered, offered_length) == OPENSSL_NPN_NEGOTIATED)
        return SSL_TLSEXT_ERR_OK;
    return memmem(offered, offered_length, "http/1.0", strlen("http/1.0"))
               ? SSL_TLSEXT_ERR_NOACK
               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context)
        return NULL;
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    return context;
}

// False unless every certificate could be read.
static bool add_roots(const char *pem)
{
    BIO *source = BIO_new_mem_buf(pem, -1);
    X509 *root;
    while ((root = PEM_read_bio_X509(source, NULL, NULL, NULL))) {
        X509_STORE_add_cert(SSL_CTX_get_cert_store(connecting), root);
        X509_free(root);
    }
    bool is_whole = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    ERR_clear_error();
    BIO_free(source);
    return is_whole;
}

// A bundle takes a tenth of a second to read, so that waits for the first use. Debian's hashed
// folder is read a certificate at a time.
static void add_host_roots(void)
{
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    SSL_CTX_set_default_verify_dir(connecting);
    if (gate.orders.host_roots)
        add_roots(gate.orders.host_roots);
    else if (getenv("SSL_CERT_DIR") || access("/etc/ssl/certs/ca-certificates.crt", F_OK) < 0)
        SSL_CTX_set_default_verify_file(connecting);
}

bool tls_prepare(char **authority, Error *error)
{
    accepting = new_context(TLS_server_method());
    connecting = new_context(TLS_client_method());
    *authority = accepting && connecting ? authority_create() : NULL;
    if (!*authority)
        return fail(error, "cannot create the gate's certificate authority: %s",
                    ERR_error_string(ERR_get_error(), NULL));
    SSL_CTX_set_alpn_select_cb(accepting, choose_protocol, NULL);
    SSL_CTX_set_alpn_protos(connecting, http_1_1, sizeof http_1_1 - 1);
    SSL_CTX_set_verify(connecting, SSL_VERIFY_PEER, NULL);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(connecting), X509_V_FLAG_PARTIAL_CHAIN);
    const Strings *roots = &gate.orders.roots;
    for (size_t i = 0; i + 1 < roots->count; i += 2)
        if (!add_roots(roots->items[i + 1]))
            return fail(error, "ca: %s holds a damaged certificate; export it again",
                        roots->items[i]);
    return true;
}

static SSL *kept_if(bool ok, SSL *tls)
{
    if (!ok)
        SSL_free(tls);
    return ok ? tls : NULL;
}

SSL *tls_accepting(const Host *host)
{
    SSL *tls = SSL_new(accepting);
    X509 *certificate = authority_certify(host);
    bool ok = tls && certificate &&
              SSL_use_cert_and_key(tls, certificate, authority_server_key(), NULL, 1);
    if (ok)
        SSL_set_accept_state(tls);
    return kept_if(ok, tls);
}

SSL *tls_connecting(const Host *host, const Address *local_address)
{
    add_host_roots();
    SSL *tls = SSL_new(connecting);
    if (!tls)
        return NULL;
    SSL_set_connect_state(tls);
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    const Address *address = host->is_address      ? &host->address
                             : host_is_local(host) ? local_address
                                                   : NULL;
    return kept_if(
        address ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), address_text(address).text)
                : SSL_set_tlsext_host_name(tls, host->name) && SSL_set1_host(tls, host->name),
        tls);
}
