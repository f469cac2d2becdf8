// Finds canaries, credentials and personal data in bytes, by pattern, checksum and context.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "detect/kinds.h"

typedef struct {
    FindingKind kind;
    const char *detail;   // static, as in "visa" or "github token"; never part of the input
    const char *encoding; // static: "" if plain, else the outermost: base64, hex, url or json
    size_t start;         // in the input; for an encoded finding, a span that holds it
    size_t end;
} Finding;

// False stops the search.
typedef bool FindingVisitor(const Finding *finding, void *context);

typedef struct Detector Detector;

// `canaries` and `secrets` are exact values of those two kinds, and are copied. Either may be NULL.
Detector *detector_create(const Strings *canaries, const Strings *secrets, Error *error);
void detector_free(Detector *detector);

// `kinds` has bit 1 << kind for each to look for. Findings come in order of their start.
void detect_plain(Detector *detector, unsigned kinds, const char *bytes, size_t length,
                  FindingVisitor *visit, void *context);
// Also looks beneath encodings, one within another too. Findings come in no order.
void detect_encoded(Detector *detector, unsigned kinds, const char *bytes, size_t length,
                    FindingVisitor *visit, void *context);
