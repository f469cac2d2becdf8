// No zip, tar or compressed file makes its reader stray outside it, or unpack without end.
#include "model_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_file("model.pt", (Bytes){data, size});
    return 0;
}
