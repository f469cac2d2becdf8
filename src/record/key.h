// Ed25519 keys in the PEM forms that OpenSSL and cosign use.
#pragma once

#include "base/memory.h"
#include "record/digest.h"

typedef struct {
    unsigned char bytes[crypto_sign_PUBLICKEYBYTES];
} PublicKey;

typedef struct {
    unsigned char secret[crypto_sign_SECRETKEYBYTES];
    PublicKey public;
} SigningKey;

typedef LIST(PublicKey) TrustedKeys;

// Whether this is a key itself rather than a file's name, and so must never be shown.
bool is_key_text(const char *text);
bool key_draw(SigningKey *key, Error *error);
// Writes the private key, and flushes it to disk. Leaves errno set.
bool key_write(int fd, const SigningKey *key);
// Safe when two first runs race: one key wins, whole.
bool key_create(int folder, const char *name, Error *error);
// The caller wipes the key with key_wipe, soon. The path "-" is the standard input.
bool key_load(const char *path, SigningKey *key, Error *error);
void key_wipe(SigningKey *key);
// Whether the file could sign.
bool key_check(const char *path, Error *error);
// Takes a public key's file, or a private one's.
bool key_load_public(const char *path, PublicKey *key, Error *error);
bool key_from_pem(const char *pem, PublicKey *key);
char *key_public_pem(const PublicKey *key);
// SHA-256 of the key's DER form.
Digest key_id(const PublicKey *key);
