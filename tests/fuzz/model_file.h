// What the fuzzers share that go through the real driver, since their formats hold other files.
#pragma once

#include <stdlib.h>

#include "modelfile/driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// The verdict is that of the worst finding listed, since only the list leaves the sandbox.
static inline Grade fuzz_file(const char *name, Bytes bytes)
{
    AUTO_INSPECTION Inspection inspection = {.digests_tensors = true, .most_unpacked = MIB / 4};
    inspect_bytes(&inspection, name, bytes);
    Grade worst = GRADE_NOTE;
    EACH (finding, &inspection.findings)
        worst = finding->grade > worst ? finding->grade : worst;
    if (worst != inspection.worst || !inspection.format || inspection.held || inspection.depth)
        abort();
    return worst;
}
