// No NumPy header makes its reader stray outside the file.
#include "model_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_file("array.npy", (Bytes){data, size});
    return 0;
}
