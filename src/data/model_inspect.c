// What runs inside the sandbox: it inspects one file, and prints one line of JSON.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/files.h"
#include "base/say.h"
#include "data/model_scan.h"
#include "modelfile/driver.h"
#include "record/json.h"

static json_t *describe(const Inspection *inspection, size_t size, const Digest *digest)
{
    json_t *findings = json_array(), *digests = json_array();
    EACH (finding, &inspection->findings)
        json_array_append_new(findings,
                              json_pack("{si ss so}", "grade", finding->grade, "rule",
                                        finding->rule, "message", json_text(finding->message)));
    EACH (tensor, &inspection->digests)
        json_array_append_new(digests, json_pack("[oos]", json_text(tensor->name),
                                                 json_text(tensor->layout), tensor->digest.hex));
    const size_t *counts = inspection->counts;
    size_t all = counts[GRADE_NOTE] + counts[GRADE_UNKNOWN] + counts[GRADE_UNSAFE];
    return json_pack("{ss sI ss sI so sI so}", "format", inspection->format, "bytes",
                     (json_int_t)size, "sha256", digest->hex, "tensors",
                     (json_int_t)inspection->tensor_count, "findings", findings, "more_findings",
                     (json_int_t)(all - inspection->findings.count), "digests", digests);
}

static bool map_file(int file, Bytes *bytes)
{
    struct stat status;
    if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    bytes->size = (size_t)status.st_size;
    bytes->data = bytes->size ? mmap(NULL, bytes->size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    return bytes->data != MAP_FAILED;
}

int model_inspect_main(char **words)
{
    if (!words[0] || !words[1] || !words[2] || !words[3]) {
        say("this is a part of `cloche scan`");
        return EXIT_FAILURE;
    }
    AUTO_CLOSE int file = open(words[0], OPEN_TO_READ);
    Bytes bytes;
    Digest digest;
    if (file < 0 || !map_file(file, &bytes) || !sha256_file(file, &digest)) {
        say("it cannot be read: %m");
        return EXIT_FAILURE;
    }
    Strings allowed = {words + 4};
    while (allowed.items[allowed.count])
        allowed.count++;
    AUTO_INSPECTION Inspection inspection = {&allowed, strcmp(words[3], "digests") == 0,
                                             strtoull(words[2], NULL, 10)};
    inspect_bytes(&inspection, words[1], bytes);
    AUTO_JSON json_t *answer = describe(&inspection, bytes.size, &digest);
    bool ok = json_dumpf(answer, stdout, JSON_COMPACT | JSON_ENSURE_ASCII) == 0;
    return ok && puts("") >= 0 && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
