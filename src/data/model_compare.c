// Which tensors differ between two models, whatever files they lie in.
#include <string.h>

#include "data/model_scan.h"
#include "record/json.h"

enum {
    MOST_NAMED = 10000
};

static void add_difference(json_t *comparison, const char *kind, const char *name)
{
    json_t *counts = json_at(comparison, "counts"), *names = json_at(comparison, kind);
    json_object_set_new(counts, kind, json_integer(json_number_at(counts, kind) + 1));
    if (names && json_array_size(names) < MOST_NAMED)
        json_array_append_new(names, json_string(name));
}

// A folder may hold one name twice, in two formats. Each of ours must match.
static bool all_among(json_t *ours, const json_t *trusted)
{
    const char *digest;
    json_t *unused;
    json_object_foreach (ours, digest, unused) {
        if (!json_object_get(trusted, digest))
            return false;
    }
    return true;
}

json_t *compare_tensors(json_t *ours, json_t *trusted)
{
    json_t *comparison = json_pack("{s{si si si si} s[] s[] s[]}", "counts", "same", 0, "changed",
                                   0, "added", 0, "missing", 0, "changed", "added", "missing");
    const char *name;
    json_t *digests;
    json_object_foreach (ours, name, digests) {
        const json_t *theirs = json_object_get(trusted, name);
        const char *kind = !theirs ? "added" : all_among(digests, theirs) ? "same" : "changed";
        add_difference(comparison, kind, name);
    }
    json_object_foreach (trusted, name, digests) {
        if (!json_object_get(ours, name))
            add_difference(comparison, "missing", name);
    }
    size_t same = (size_t)json_number_at(comparison, "counts.same");
    json_object_set_new(
        comparison, "identical",
        json_boolean(same == json_object_size(ours) && same == json_object_size(trusted)));
    return comparison;
}
