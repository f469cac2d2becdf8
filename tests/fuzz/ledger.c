// No note verifies under a key that never signed, and what is read from a line is what a JSON
// parser finds there.
#include <sys/mman.h>

#include "base/files.h"
#include "base/text.h"
#include "ledger/entry.h"
#include "support.h"

static void try_note(const char *note)
{
    Checkpoint checkpoint;
    Error error = {0};
    if (checkpoint_open(note, NULL, &checkpoint, NULL, &error)) {
        AUTO_FREE char *root = to_base64(&checkpoint.root, sizeof checkpoint.root);
        AUTO_FREE char *text = format("%s\n%llu\n%s\n", checkpoint.origin.text,
                                      (unsigned long long)checkpoint.size, root);
        require(starts_with(note, text));
        origin_unseen(&checkpoint.origin);
    }
    require(
        !checkpoint_open(note, &(TrustedKeys){&(PublicKey){{9}}, 1}, &checkpoint, NULL, &error));
    require(error.text[0]);
}

static bool compare_with_json(const Entry *entry, void *last_index)
{
    *(uint64_t *)last_index = entry->index;
    char run[64];
    ENTRY_TEXT(entry, "run", run);
    AUTO_JSON json_t *parsed = json_parse_object(entry->line, entry->length);
    require(!parsed || ((uint64_t)json_number_at(parsed, "index") == entry->index &&
                        entry_is(entry, json_text_at(parsed, "type"))));
    // Only a nested object can hold a second "run".
    if (parsed && !memchr(entry->line + 1, '{', entry->length - 1))
        require(starts_with(json_text_at(parsed, "run"), run));
    return true;
}

static void try_entries(Stretch whole)
{
    Error error;
    uint64_t last_index = 0;
    Stretch forwards = whole, backwards = whole;
    bool is_read = entries_each(&forwards, compare_with_json, &last_index, &error);
    AUTO_BUFFER Buffer held = {0};
    Entry last;
    bool has_tail = entries_last(&backwards, &held, &last, &error);
    require(!is_read || !whole.end ||
            (has_tail && backwards.end == whole.end && last.index == last_index));
    entries_continue(whole, &(Checkpoint){0});
    require(!chain_extend(&(Chain){0}, &whole, UINT64_MAX, &error) || is_read);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = allocate(size + 1);
    memcpy(text, data, size);
    try_note(text);
    AUTO_CLOSE int fd = memfd_create("ledger", MFD_CLOEXEC);
    require(write_all(fd, data, size));
    try_entries((Stretch){fd, 0, (int64_t)size, "the input"});
    return 0;
}
