// Any bytes, as JSON and as YAML.
#include "model_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&config_format, "modules.json", data, size);
    fuzz_format(&config_format, "config.yaml", data, size);
    return 0;
}
