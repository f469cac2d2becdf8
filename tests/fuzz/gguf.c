// No GGUF file makes its reader stray outside it.
#include "model_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&gguf_format, "model.gguf", data, size);
    return 0;
}
