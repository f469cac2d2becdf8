// A safe file is no longer safe without its last byte.
#include "model_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (fuzz_format(&hdf5_format, "model.h5", data, size) &&
        fuzz_format(&hdf5_format, "model.h5", data, size - 1))
        abort();
    return 0;
}
