// A safe file is no longer safe without its last byte.
#include "model_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (fuzz_format(&safetensors_format, "model.safetensors", data, size) &&
        fuzz_format(&safetensors_format, "model.safetensors", data, size - 1))
        abort();
    return 0;
}
