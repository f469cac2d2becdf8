#include "record/seal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/path.h"
#include "record/json.h"

#define PAYLOAD_TYPE "application/vnd.in-toto+json"
#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define LARGEST_SEAL (4 * MIB)

void statement_add_file(Statement *statement, const char *name, Digest digest)
{
    SealedFile *file = APPEND(&statement->files);
    snprintf(file->name, sizeof file->name, "%s", name);
    file->digest = digest;
}

void statement_free(Statement *statement)
{
    free(statement->files.items);
}

// What DSSE signs.
static Buffer signed_bytes(const Buffer *payload)
{
    Buffer bytes = buffer_with_maximum(LARGEST_SEAL * 2);
    buffer_format(&bytes, "DSSEv1 %zu %s %zu ", strlen(PAYLOAD_TYPE), PAYLOAD_TYPE,
                  payload->length);
    buffer_add(&bytes, payload->data, payload->length);
    return bytes;
}

static json_t *encode_base64(const void *bytes, size_t length)
{
    size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
    AUTO_FREE char *text = allocate(size);
    return json_string(
        sodium_bin2base64(text, size, bytes, length, sodium_base64_VARIANT_ORIGINAL));
}

static bool decode_base64(const char *text, Buffer *bytes)
{
    size_t length = strlen(text);
    AUTO_FREE unsigned char *raw = allocate(length);
    return sodium_base642bin(raw, length, text, length, NULL, &length, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           buffer_add(bytes, raw, length);
}

static json_t *statement_to_json(const Statement *statement)
{
    json_t *subjects = json_array();
    EACH (file, &statement->files)
        json_array_append_new(subjects, json_pack("{ss s{ss}}", "name", file->name, "digest",
                                                  "sha256", file->digest.hex));
    return json_pack("{ss so ss s{si ss s{sI ss}}}", "_type", STATEMENT_TYPE, "subject", subjects,
                     "predicateType", SEAL_PREDICATE_TYPE, "predicate", "format", RECORD_FORMAT,
                     "run", statement->run, "events", "count", (json_int_t)statement->event_count,
                     "root", statement->event_root.hex);
}

bool seal_write(int folder, const Statement *statement, const char *key_path, Error *error)
{
    AUTO_JSON json_t *body = statement_to_json(statement);
    AUTO_BUFFER Buffer payload = buffer_with_maximum(LARGEST_SEAL / 2);
    if (!json_add_line(&payload, body))
        return fail(error, "the record has too many attachments to seal");
    AUTO_BUFFER Buffer message = signed_bytes(&payload);
    unsigned char signature[crypto_sign_BYTES];
    SigningKey key;
    if (!key_load(key_path, &key, error))
        return false;
    crypto_sign_detached(signature, NULL, (unsigned char *)message.data, message.length,
                         key.secret);
    key_wipe(&key);
    Digest signer = key_id(&key.public);
    AUTO_JSON json_t *envelope =
        json_pack("{ss so s[{ss so}]}", "payloadType", PAYLOAD_TYPE, "payload",
                  encode_base64(payload.data, payload.length), "signatures", "keyid", signer.hex,
                  "sig", encode_base64(signature, sizeof signature));
    return json_save(folder, SEAL_FILE, envelope, error);
}

static bool check_signature(const json_t *entry, const Buffer *payload, const TrustedKeys *trusted,
                            Digest *signer, Error *error)
{
    AUTO_BUFFER Buffer message = signed_bytes(payload);
    AUTO_BUFFER Buffer signature = buffer_with_maximum(crypto_sign_BYTES);
    const char *claimed = json_text_at(entry, "keyid");
    EACH (key, trusted) {
        *signer = key_id(key);
        if (strcmp(signer->hex, claimed) != 0)
            continue;
        if (decode_base64(json_text_at(entry, "sig"), &signature) &&
            signature.length == crypto_sign_BYTES &&
            crypto_sign_verify_detached((unsigned char *)signature.data,
                                        (unsigned char *)message.data, message.length,
                                        key->bytes) == 0)
            return true;
        return fail(error, "the signature does not match: the seal was changed");
    }
    return fail(
        error,
        "the seal names the key %.16s, which is not trusted; if you trust its holder, pass their "
        "public key with --key",
        claimed);
}

static Digest digest_at(const json_t *object, const char *path)
{
    Digest digest;
    snprintf(digest.hex, sizeof digest.hex, "%s", json_text_at(object, path));
    return digest;
}

static bool statement_from_json(const json_t *body, Statement *statement, Error *error)
{
    if (strcmp(json_text_at(body, "_type"), STATEMENT_TYPE) != 0 ||
        strcmp(json_text_at(body, "predicateType"), SEAL_PREDICATE_TYPE) != 0)
        return fail(error, "the seal is not over a cloche record");
    int64_t version = json_number_at(body, "predicate.format");
    if (version != RECORD_FORMAT)
        return fail(error, "the record has format %" PRId64 "; upgrade cloche to read it", version);
    snprintf(statement->run, sizeof statement->run, "%s", json_text_at(body, "predicate.run"));
    statement->event_count = (uint64_t)json_number_at(body, "predicate.events.count");
    statement->event_root = digest_at(body, "predicate.events.root");
    size_t index;
    json_t *subject;
    json_array_foreach (json_at(body, "subject"), index, subject) {
        const char *name = json_text_at(subject, "name");
        if (!path_is_plain(name) || strchr(name, '/'))
            return fail(error, "the seal names a file outside its record");
        statement_add_file(statement, name, digest_at(subject, "digest.sha256"));
    }
    return true;
}

bool seal_open(int folder, const TrustedKeys *trusted, Statement *statement, Digest *signer,
               Error *error)
{
    AUTO_JSON json_t *envelope = json_read_object(folder, SEAL_FILE, LARGEST_SEAL, error);
    if (!envelope)
        return false;
    AUTO_BUFFER Buffer payload = buffer_with_maximum(LARGEST_SEAL);
    const json_t *signatures = json_at(envelope, "signatures");
    if (json_object_size(envelope) != 3 || json_array_size(signatures) != 1 ||
        strcmp(json_text_at(envelope, "payloadType"), PAYLOAD_TYPE) != 0 ||
        !decode_base64(json_text_at(envelope, "payload"), &payload))
        return fail(error, SEAL_FILE " is not a DSSE envelope with one signature");
    if (!check_signature(json_array_get(signatures, 0), &payload, trusted, signer, error))
        return false;
    AUTO_JSON json_t *body = json_parse_object(buffer_text(&payload), payload.length);
    return statement_from_json(body, statement, error);
}
