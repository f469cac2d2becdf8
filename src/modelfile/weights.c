// Looks at a tensor's numbers.
#include <inttypes.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/text.h"
#include "modelfile/driver.h"

typedef struct {
    size_t nan, above, below;
} Oddities;

typedef struct {
    size_t width;
    uint64_t exponent; // all of these bits are set in a NaN or an infinity
    bool has_infinity;
} Encoding;

static const Encoding encodings[] = {
    [ELEMENT_F16] = {2, 0x7c00, true},     [ELEMENT_BF16] = {2, 0x7f80, true},
    [ELEMENT_F32] = {4, 0x7f800000, true}, [ELEMENT_F64] = {8, 0x7ff0000000000000, true},
    [ELEMENT_F8_E4M3] = {1, 0x7f, false},  [ELEMENT_F8_E5M2] = {1, 0x7c, true},
};

enum {
    BLOCK = 512
};

static uint64_t in_each_lane(uint64_t bits, size_t width)
{
    for (; width < sizeof bits; width *= 2)
        bits |= bits << 8 * width;
    return bits;
}

// Adding one to an exponent of all ones carries into the sign's place, in each lane of a word.
static bool block_is_finite(const uint8_t *block, uint64_t exponents, uint64_t ones, uint64_t signs)
{
    uint64_t carries = 0;
    for (size_t at = 0; at < BLOCK; at += sizeof carries) {
        uint64_t word;
        memcpy(&word, block + at, sizeof word);
        carries |= (word & exponents) + ones;
    }
    return !(carries & signs);
}

static void count_one_by_one(const Encoding *encoding, Bytes bytes, Oddities *found)
{
    uint64_t sign = (uint64_t)1 << (8 * encoding->width - 1);
    for (size_t at = 0; at + encoding->width <= bytes.size; at += encoding->width) {
        uint64_t bits = little_endian(bytes.data + at, encoding->width);
        if ((bits & encoding->exponent) != encoding->exponent)
            continue;
        if (!encoding->has_infinity || (bits & ~sign) != encoding->exponent)
            found->nan++;
        else
            ++*(bits & sign ? &found->below : &found->above);
    }
}

static Oddities count_oddities(const Encoding *encoding, Bytes bytes)
{
    uint64_t exponents = in_each_lane(encoding->exponent, encoding->width);
    uint64_t ones = in_each_lane(encoding->exponent & -encoding->exponent, encoding->width);
    uint64_t signs = in_each_lane((uint64_t)1 << (8 * encoding->width - 1), encoding->width);
    Oddities found = {0};
    for (; bytes.size >= BLOCK; bytes = bytes_after(bytes, BLOCK))
        if (!block_is_finite(bytes.data, exponents, ones, signs))
            count_one_by_one(encoding, (Bytes){bytes.data, BLOCK}, &found);
    count_one_by_one(encoding, bytes, &found);
    return found;
}

static bool is_mask(const char *name)
{
    const char *last = strrchr(name, '.');
    return (strcasestr(last ? last : name, "mask") && !strcasestr(name, "mask_token")) ||
           ends_with(name, ".attn.bias") || ends_with(name, ".attention.bias");
}

static void judge_numbers(Inspection *inspection, const Tensor *tensor)
{
    Oddities found = count_oddities(&encodings[tensor->element], tensor->bytes);
    size_t infinite = found.above + found.below;
    if (inspection->is_beside_weights && (found.nan || infinite)) {
        inspection_add(inspection, GRADE_NOTE, "nan_attribute",
                       "%.200s, which is not weights, holds NaN or infinity", tensor->name);
        return;
    }
    if (found.nan)
        inspection_add(inspection, GRADE_UNSAFE, "nan_weights", "%.200s holds %zu NaN value%s",
                       tensor->name, found.nan, plural(found.nan));
    if (infinite && !found.above && is_mask(tensor->name))
        inspection_add(inspection, GRADE_NOTE, "infinite_mask",
                       "%.200s holds minus infinity, as masks do", tensor->name);
    else if (infinite)
        inspection_add(inspection, GRADE_UNSAFE, "infinite_weights",
                       "%.200s holds %zu infinite value%s", tensor->name, infinite,
                       plural(infinite));
}

static char *describe_layout(const Tensor *tensor)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(KIB);
    buffer_format(&text, "%.40s[", tensor->type ? tensor->type : "");
    for (size_t i = 0; i < tensor->dimensions && i < MOST_DIMENSIONS; i++)
        buffer_format(&text, "%s%" PRIu64, i ? "," : "", tensor->shape[i]);
    buffer_add_text(&text, "]");
    return buffer_take(&text);
}

// OpenSSL's is several times as fast as libsodium's.
static Digest digest_of(Bytes bytes)
{
    unsigned char raw[SHA256_DIGEST_LENGTH];
    return digest_from_raw(SHA256(bytes.data, bytes.size, raw));
}

void inspection_add_tensor(Inspection *inspection, const Tensor *tensor)
{
    inspection->tensor_count++;
    if (tensor->element != ELEMENT_OTHER)
        judge_numbers(inspection, tensor);
    if (inspection->digests_tensors)
        *APPEND(&inspection->digests) = (TensorDigest){
            copy_text(tensor->name), describe_layout(tensor), digest_of(tensor->bytes)};
}
