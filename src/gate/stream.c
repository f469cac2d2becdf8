// TLS runs over memory, so that the socket is read and written in one place, and never by OpenSSL.
#include "gate/stream.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_READ (128 * KIB)
#define LARGEST_BUFFER (64 * MIB) // far above what STREAM_FULL lets happen
#define TLS_RECORD (16 * KIB)

void stream_init(Stream *stream, void (*wake)(void *owner), void *owner)
{
    Buffer empty = buffer_with_maximum(LARGEST_BUFFER);
    *stream =
        (Stream){.fd = -1, .wake = wake, .owner = owner, .in = empty, .out = empty, .wire = empty};
}

static void on_ready(int fd, short what, void *context)
{
    (void)fd;
    Stream *stream = context;
    stream->is_readable |= (what & EV_READ) != 0;
    stream->is_writable |= (what & EV_WRITE) != 0;
    stream->wake(stream->owner);
}

static void detach(Stream *stream, bool abruptly)
{
    if (stream->fd < 0)
        return;
    event_free(stream->event);
    if (abruptly)
        close_abruptly(stream->fd);
    else
        close(stream->fd);
}

void stream_attach(Stream *stream, int fd)
{
    detach(stream, false);
    stream->fd = fd;
    stream->is_readable = stream->is_writable = false;
    stream->event =
        event_new(gate.loop, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_ready, stream);
    if (!stream->event || event_add(stream->event, NULL) < 0)
        abort();
}

static void break_down(Stream *stream, const char *why)
{
    if (!stream->failure)
        stream->failure = copy_text(why);
}

static void note_tls_failure(Stream *stream)
{
    long verdict = SSL_get_verify_result(stream->tls);
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    AUTO_FREE char *why =
        verdict != X509_V_OK
            ? format("its certificate is not trusted: %s", X509_verify_cert_error_string(verdict))
            : format("TLS failed: %s", reason ? reason : "unknown cause");
    break_down(stream, why);
    stream->has_ended = true;
}

static void gather_wire(Stream *stream)
{
    char *bytes;
    BIO *outgoing = SSL_get_wbio(stream->tls);
    long length = BIO_get_mem_data(outgoing, &bytes);
    if (length > 0) {
        buffer_add(&stream->wire, bytes, (size_t)length);
        BIO_reset(outgoing);
    }
}

static void decrypt(Stream *stream, const char *bytes, size_t length)
{
    BIO_write(SSL_get_rbio(stream->tls), bytes, (int)length);
    ERR_clear_error();
    int result;
    while ((result = SSL_read(stream->tls, buffer_room(&stream->in, TLS_RECORD), TLS_RECORD)) > 0)
        buffer_extend(&stream->in, (size_t)result);
    int cause = SSL_get_error(stream->tls, result);
    gather_wire(stream);
    if (cause == SSL_ERROR_ZERO_RETURN) {
        stream->has_ended = true;
    } else if (cause != SSL_ERROR_WANT_READ) {
        send(stream->fd, stream->wire.data, stream->wire.length, MSG_NOSIGNAL); // the alert
        note_tls_failure(stream);
    }
}

void stream_start_tls(Stream *stream, SSL *tls)
{
    AUTO_BUFFER Buffer early = stream->in;
    stream->in = buffer_with_maximum(early.maximum);
    stream->tls = tls;
    stream->needs_tls = true;
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    decrypt(stream, buffer_text(&early), early.length);
}

bool stream_is_secure(const Stream *stream)
{
    return stream->tls && SSL_is_init_finished(stream->tls);
}

// A peer can make TLS answer without ever reading, so a full wire stops the input too.
bool stream_wants_input(const Stream *stream)
{
    return stream->is_readable && !stream->has_ended && stream->in.length < STREAM_FULL &&
           stream->wire.length < 64 * STREAM_FULL;
}

size_t stream_fill(Stream *stream, size_t most)
{
    static char encrypted[STREAM_FULL];
    if (!most || !stream_wants_input(stream))
        return 0;
    size_t size = stream->tls ? sizeof encrypted : LARGEST_READ;
    size = most < size ? most : size;
    ssize_t length =
        recv(stream->fd, stream->tls ? encrypted : buffer_room(&stream->in, size), size, 0);
    if (length < 0 && errno == EAGAIN)
        stream->is_readable = false;
    else if (length <= 0)
        stream->has_ended = true;
    else if (stream->tls)
        decrypt(stream, encrypted, (size_t)length);
    else
        buffer_extend(&stream->in, (size_t)length);
    if (length < 0 && stream->has_ended)
        break_down(stream, strerror(errno));
    stream_consume(stream, 0);
    return length < 0 ? 0 : (size_t)length;
}

// An idle connection holds no buffer.
static void drop_front(Buffer *buffer, size_t length)
{
    if (length == buffer->length)
        buffer_free(buffer);
    else if (length)
        buffer_drop_front(buffer, length);
}

static void move_to_wire(Stream *stream)
{
    if (stream->is_held || stream->wire.length || (stream->needs_tls && !stream_is_secure(stream)))
        return;
    if (!stream->tls) {
        Buffer spare = stream->wire;
        stream->wire = stream->out;
        stream->out = spare;
        return;
    }
    size_t length = stream->out.length < STREAM_FULL ? stream->out.length : STREAM_FULL;
    if (length && SSL_write(stream->tls, stream->out.data, (int)length) <= 0)
        note_tls_failure(stream);
    else if (!length && stream->wants_shut && !(SSL_get_shutdown(stream->tls) & SSL_SENT_SHUTDOWN))
        SSL_shutdown(stream->tls);
    drop_front(&stream->out, length);
    gather_wire(stream);
}

size_t stream_flush(Stream *stream, size_t most)
{
    if (stream->failure) {
        buffer_free(&stream->out);
        buffer_free(&stream->wire);
        return 0;
    }
    if (stream->fd < 0 || stream->is_shut)
        return 0;
    move_to_wire(stream);
    if (stream->wants_shut && !stream->is_held && !stream_unsent(stream)) {
        shutdown(stream->fd, SHUT_WR);
        stream->is_shut = true;
    }
    size_t size = stream->wire.length < most ? stream->wire.length : most;
    ssize_t length =
        size && stream->is_writable ? send(stream->fd, stream->wire.data, size, MSG_NOSIGNAL) : 0;
    if (length < 0 && errno == EAGAIN)
        stream->is_writable = false;
    else if (length < 0)
        break_down(stream, strerror(errno));
    drop_front(&stream->wire, length < 0 ? 0 : (size_t)length);
    return length < 0 ? 0 : (size_t)length;
}

size_t stream_unsent(const Stream *stream)
{
    return stream->failure || stream->is_shut ? 0 : stream->out.length + stream->wire.length;
}

Bytes stream_input(const Stream *stream)
{
    return (Bytes){buffer_text(&stream->in), stream->in.length};
}

void stream_consume(Stream *stream, size_t length)
{
    drop_front(&stream->in, length);
}

void close_abruptly(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(fd);
}

void stream_close(Stream *stream, bool abruptly)
{
    detach(stream, abruptly);
    if (stream->tls)
        SSL_free(stream->tls);
    buffer_free(&stream->in);
    buffer_free(&stream->out);
    buffer_free(&stream->wire);
    free(stream->failure);
    stream_init(stream, stream->wake, stream->owner);
}
