// What is found in one model file. Every byte of it is hostile, and none of it is ever run.
#pragma once

#include <stdint.h>

#include "base/memory.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef enum {
    GRADE_NOTE,    // worth knowing, and no reason to refuse it
    GRADE_UNKNOWN, // broken, cut short, past a limit, or not understood
    GRADE_UNSAFE,
} Grade;

typedef enum {
    ELEMENT_OTHER, // integers and quantised blocks, which have no NaN of their own
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_F8_E4M3,
    ELEMENT_F8_E5M2,
} Element;

enum {
    MOST_DIMENSIONS = 16
};

typedef struct {
    const char *name;
    const char *type; // in safetensors' spelling where it has one, as in "F32" or "I64"
    Element element;  // little-endian
    uint64_t shape[MOST_DIMENSIONS];
    size_t dimensions;
    Bytes bytes; // perhaps not aligned
} Tensor;

typedef struct Inspection Inspection;

// `rule` is a static name such as "pickle_import". Past a limit, findings are only counted.
void inspection_add(Inspection *inspection, Grade grade, const char *rule, const char *pattern, ...)
    __attribute__((format(printf, 4, 5)));
// Counts it, looks for NaN and infinity, and digests it if it is to be compared.
void inspection_add_tensor(Inspection *inspection, const Tensor *tensor);
// For a file within this one: finds its format, and inspects it. Depth is limited.
void inspect_member(Inspection *inspection, const char *name, Bytes bytes);

// A format is known by its contents. The name only decides where those are ambiguous.
typedef struct {
    const char *name;
    bool (*recognises)(const char *file_name, Bytes bytes);
    void (*inspect)(Inspection *inspection, const char *file_name, Bytes bytes);
} ModelFormat;

extern const ModelFormat safetensors_format, gguf_format, onnx_format, hdf5_format, config_format,
    template_format;
