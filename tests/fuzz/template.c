// Nothing that comes before a forbidden tag can hide it.
#include "model_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char TAG[] = " {{ messages.__class__ }}";
    AUTO_FREE uint8_t *longer = allocate(size + sizeof TAG);
    memcpy(mempcpy(longer, data, size), TAG, sizeof TAG);
    fuzz_format(&template_format, "chat.jinja", data, size);
    if (fuzz_format(&template_format, "chat.jinja", longer, size + strlen(TAG)))
        abort();
    return 0;
}
