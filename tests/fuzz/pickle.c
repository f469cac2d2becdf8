// Whatever follows an unsafe pickle, the file stays unsafe.
#include <string.h>

#include "model_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char unsafe[] = "cbuiltins\nprint\n)R";
    fuzz_file("model.pkl", (Bytes){data, size});
    size_t length = sizeof unsafe - 1;
    AUTO_FREE uint8_t *longer = allocate(length + size);
    memcpy(longer, unsafe, length);
    memcpy(longer + length, data, size);
    if (fuzz_file("notes.txt", (Bytes){longer, length + size}) != GRADE_UNSAFE)
        abort();
    return 0;
}
