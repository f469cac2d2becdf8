// Files of pickles: plain ones, joblib's, and PyTorch's form from before it used zip.
#include "modelfile/pickle.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define TORCH_NUMBER "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

typedef struct {
    bool imports, acts, is_whole;
} Probe;

static Probe probe(Bytes bytes)
{
    AUTO_UNPICKLER Unpickler unpickler = {.rest = bytes};
    bool ended = true, acts = false;
    while (ended && unpickler.rest.size && !acts) {
        ended = unpickle(&unpickler) != NULL;
        acts = unpickler.is_lost || (unpickler.imports && (unpickler.calls || ended));
        unpickler_free(&unpickler);
    }
    return (Probe){unpickler.imports > 0, acts, ended && unpickler.finished == 1};
}

bool acts_as_pickle(Bytes bytes)
{
    return probe(bytes).acts;
}

// A list of words that starts with "cat" and "dog" is, to Python, an import of cat.dog.
static bool is_pickle(const char *name, Bytes bytes)
{
    if (bytes.size >= 2 && bytes.data[0] == 0x80 && bytes.data[1] <= 5)
        return true;
    Probe found = probe(bytes);
    return found.acts || (found.is_whole && bytes.data[bytes.size - 1] == '.') ||
           (found.imports && fnmatch("*.@(pkl|pickle|p|pt|pth|bin|ckpt|joblib|dill|sav|dat)", name,
                                     FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

static void mark_references(const Unpickler *unpickler, const Storages *storages)
{
    EACH (value, &unpickler->values) {
        if ((*value)->kind != VALUE_PERSISTENT)
            continue;
        Storage *storage = find_storage(storages, value_item((*value)->arguments, 2)->bytes);
        if (storage)
            storage->is_referred_to = true;
    }
}

void inspect_pickles(Inspection *inspection, Bytes bytes, const Storages *storages)
{
    AUTO_UNPICKLER Unpickler unpickler = {inspection, bytes};
    Value *root;
    do {
        root = unpickle(&unpickler);
        add_pickled_tensors(inspection, root, storages);
        mark_references(&unpickler, storages);
        unpickler_free(&unpickler);
    } while (root && unpickler.rest.size);
}

typedef struct {
    Storage storage; // first, so that it sorts as one
    const Value *id;
} Reference;
typedef LIST(Reference) References;

static References list_references(const Unpickler *unpickler)
{
    References references = {0};
    EACH (value, &unpickler->values)
        if ((*value)->kind == VALUE_PERSISTENT)
            *APPEND(&references) =
                (Reference){{value_item((*value)->arguments, 2)->bytes}, (*value)->arguments};
    SORT(&references, compare_storages);
    return references;
}

// Each is a count of elements and then the elements, in the order of `keys`.
static bool read_storages(Unpickler *unpickler, const Value *keys, const References *references,
                          Storages *storages)
{
    Bytes *rest = &unpickler->rest;
    EACH (key, &keys->items) {
        const Reference *found = references->count
                                     ? bsearch(&(Storage){(*key)->bytes}, references->items,
                                               references->count, sizeof *found, compare_storages)
                                     : NULL;
        if (!found || !storage_width(found->id) || rest->size < 8)
            return false;
        uint64_t size = times(little_endian(rest->data, 8), storage_width(found->id));
        if (size > rest->size - 8)
            return false;
        *APPEND(storages) = (Storage){(*key)->bytes, {rest->data + 8, size}};
        *rest = bytes_after(*rest, 8 + size);
    }
    SORT(storages, compare_storages);
    return true;
}

// Five pickles: a magic number, a version, the system, the object, and its storages' keys.
static void inspect_legacy(Inspection *inspection, Bytes bytes)
{
    AUTO_UNPICKLER Unpickler unpickler = {inspection, bytes};
    Value *parts[5];
    for (size_t i = 0; i < COUNT(parts); i++)
        if (!(parts[i] = unpickle(&unpickler)))
            return;
    References references = list_references(&unpickler);
    Storages storages = {0};
    if (!read_storages(&unpickler, parts[4], &references, &storages))
        inspection_add(inspection, GRADE_UNKNOWN, "truncated", "its weights are cut short");
    else if (parts[3]->kind == VALUE_PERSISTENT && storages.count)
        add_whole_storage(inspection, parts[3]->arguments, storages.items->bytes);
    else
        add_pickled_tensors(inspection, parts[3], &storages);
    if (unpickler.rest.size && inspection->worst == GRADE_NOTE)
        inspect_pickles(inspection, unpickler.rest, NULL);
    free(references.items);
    free(storages.items);
}

static void inspect_pickle(Inspection *inspection, const char *name, Bytes bytes)
{
    (void)name;
    // From protocol 4 on, a frame comes first.
    bool is_legacy = HAS_MAGIC(bytes_after(bytes, 2), TORCH_NUMBER) ||
                     HAS_MAGIC(bytes_after(bytes, 11), TORCH_NUMBER);
    if (is_legacy && !inspection->depth)
        inspection->format = "pytorch-legacy";
    if (is_legacy)
        inspect_legacy(inspection, bytes);
    else
        inspect_pickles(inspection, bytes, NULL);
}

const ModelFormat pickle_format = {"pickle", is_pickle, inspect_pickle};
