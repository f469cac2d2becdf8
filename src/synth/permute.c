// A Feistel network F puts all numbers in a secret order, and x goes to the next in that order:
// F^-1(F(x) + 1). That is one cycle through them all, so walking on to the next of x's class is a
// permutation of the class in which nothing stays put.
#include "synth/permute.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

#include "base/memory.h"
#include "synth/pseudonym.h"

enum {
    ROUNDS = 10,
    SPARE_RADIX = 16, // for the empty half of a number with one place
};
// Small beside a hash, so that a remainder has next to no bias.
#define LARGEST_LIMB (UINT64_C(1) << 40)

// Some neighbouring places, as one number.
typedef struct {
    uint64_t value, size;
    size_t first, end;
} Limb;

typedef struct {
    const Subkey *key;
    Limb *limbs;
    size_t middle, count;
    uint64_t *message;
} Network;

Subkey subkey_for(const unsigned char *key, const char *purpose, const char *detail)
{
    Subkey subkey;
    crypto_generichash_state state;
    crypto_generichash_init(&state, key, PSEUDONYM_KEY_BYTES, sizeof subkey.bytes);
    crypto_generichash_update(&state, (const unsigned char *)purpose, strlen(purpose) + 1);
    crypto_generichash_update(&state, (const unsigned char *)detail, strlen(detail));
    crypto_generichash_final(&state, subkey.bytes, sizeof subkey.bytes);
    return subkey;
}

uint64_t keyed_hash(const Subkey *key, const void *bytes, size_t length)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, bytes, length, key->bytes);
    return le64toh(hash);
}

static void add_half(Network *network, const Place *places, size_t at, size_t end)
{
    do {
        Limb limb = {.size = at < end ? 1 : SPARE_RADIX, .first = at};
        for (; at < end && limb.size <= LARGEST_LIMB / places[at].radix; at++) {
            limb.value = limb.value * places[at].radix + places[at].value;
            limb.size *= places[at].radix;
        }
        limb.end = at;
        network->limbs[network->count++] = limb;
    } while (at < end);
}

// False if the number lies outside what the places can hold.
static bool unpack(const Network *network, Place *places)
{
    for (const Limb *limb = network->limbs; limb < network->limbs + network->count; limb++) {
        uint64_t value = limb->value;
        for (size_t at = limb->end; at-- > limb->first; value /= places[at].radix)
            places[at].value = value % places[at].radix;
        if (value)
            return false;
    }
    return true;
}

static void run_round(Network *network, unsigned round, bool backwards)
{
    const size_t edges[] = {0, network->middle, network->count};
    size_t changed = round % 2, words = 0;
    network->message[words++] = htole64(round | network->limbs[edges[changed]].size << 8);
    for (size_t i = edges[!changed]; i < edges[!changed + 1]; i++)
        network->message[words++] = htole64(network->limbs[i].value);
    uint64_t hash = keyed_hash(network->key, network->message, words * sizeof hash);
    for (size_t i = edges[changed]; i < edges[changed + 1]; i++) {
        Limb *limb = &network->limbs[i];
        if (i > edges[changed])
            hash = keyed_hash(network->key, &(uint64_t){htole64(hash)}, sizeof hash);
        limb->value += backwards ? limb->size - hash % limb->size : hash % limb->size;
        limb->value -= limb->value >= limb->size ? limb->size : 0;
    }
}

static void add_one(Limb *limbs, size_t count)
{
    for (size_t i = 0; i < count && ++limbs[i].value == limbs[i].size; i++)
        limbs[i].value = 0;
}

void permute(const Subkey *key, Place *places, size_t count, Classifier *classify, void *context)
{
    if (!count)
        return;
    AUTO_FREE Limb *limbs = allocate(2 * (count + 1) * sizeof *limbs);
    AUTO_FREE uint64_t *message = allocate((count + 1) * sizeof *message);
    Network network = {key, limbs, .message = message};
    add_half(&network, places, 0, count / 2);
    network.middle = network.count;
    add_half(&network, places, count / 2, count);
    for (unsigned round = 0; round < ROUNDS; round++)
        run_round(&network, round, false);
    Limb *rank = memcpy(limbs + network.count, limbs, network.count * sizeof *limbs);
    unsigned class = classify ? classify(places, context) : 0;
    do {
        add_one(rank, network.count);
        memcpy(limbs, rank, network.count * sizeof *limbs);
        for (unsigned round = ROUNDS; round--;)
            run_round(&network, round, true);
    } while (!unpack(&network, places) || (classify && classify(places, context) != class));
}
