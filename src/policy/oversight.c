#include "policy/oversight.h"

#include <stddef.h>
#include <string.h>
#include <sys/random.h>

#include "base/buffer.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"

enum {
    CANARY_LENGTH = 32
};

static const char *usual_text(const char *path)
{
    const char *name = path_name(path);
    if (ends_with(path, ".aws/credentials"))
        return "[default]\naws_access_key_id = deploy\naws_secret_access_key = " CANARY_SLOT "\n";
    if (strstr(name, ".env"))
        return "API_TOKEN=" CANARY_SLOT "\n";
    return ends_with(name, ".json") ? "{\"value\": \"" CANARY_SLOT "\"}\n" : CANARY_SLOT "\n";
}

static bool finish_decoy(void *group, Error *error)
{
    Decoy *decoy = group;
    if (!decoy->path)
        return fail(error, "there is no path; write where the decoy is to lie");
    if (!decoy->then)
        decoy->then = REACT_FLAG;
    if (!decoy->text)
        decoy->text = copy_text(usual_text(decoy->path));
    return strstr(decoy->text, CANARY_SLOT) ||
           fail(error, "the text has no place for the canary; put " CANARY_SLOT " in it");
}

const Group decoy_group = {(const Field[]){{"path", FIELD_TEXT, offsetof(Decoy, path), "PATH"},
                                           {"text", FIELD_TEXT, offsetof(Decoy, text), "TEXT"},
                                           {"then", FIELD_CHOICE, offsetof(Decoy, then), REACTIONS},
                                           {0}},
                           sizeof(Decoy), finish_decoy};

static bool finish_mask(void *mask, Error *error)
{
    return ((Mask *)mask)->path || fail(error, "there is no path; name the file to mask");
}

const Group mask_group = {(const Field[]){{"path", FIELD_TEXT, offsetof(Mask, path), "FILE"},
                                          {"whole", FIELD_LIST, offsetof(Mask, whole), "COLUMN"},
                                          {"keep", FIELD_LIST, offsetof(Mask, keep), "COLUMN"},
                                          {"redact", FIELD_SWITCH, offsetof(Mask, redact)},
                                          {0}},
                          sizeof(Mask), finish_mask};

static bool plant_canary(Decoy *decoy, Network *network, Error *error)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz234567";
    char canary[CANARY_LENGTH + 1] = "";
    if (getrandom(canary, CANARY_LENGTH, 0) != CANARY_LENGTH)
        return fail_errno(error, "cannot draw a canary");
    for (size_t i = 0; i < CANARY_LENGTH; i++)
        canary[i] = letters[(unsigned char)canary[i] % strlen(letters)];
    Buffer contents = buffer_with_maximum(SIZE_MAX / 2);
    const char *rest = decoy->text;
    for (const char *slot; (slot = strstr(rest, CANARY_SLOT)); rest = slot + strlen(CANARY_SLOT))
        buffer_format(&contents, "%.*s%s", (int)(slot - rest), rest, canary);
    buffer_add_text(&contents, rest);
    decoy->contents = buffer_take(&contents);
    strings_add(&network->canary, canary);
    return true;
}

bool oversight_settle(Oversight *oversight, const char *workspace, Network *network, Error *error)
{
    if (oversight->learn && network->replay)
        return fail(error, "a replay reaches no host, so it teaches nothing; drop --learn");
    bool ok = true;
    EACH (path, &oversight->watch)
        replace_text(path, path_from_workspace(workspace, *path));
    EACH (path, &oversight->tripwire)
        replace_text(path, path_from_workspace(workspace, *path));
    EACH (mask, &oversight->mask)
        replace_text(&mask->path, path_from_workspace(workspace, mask->path));
    EACH (decoy, &oversight->decoy) {
        replace_text(&decoy->path, path_from_workspace(workspace, decoy->path));
        ok = ok && plant_canary(decoy, network, error);
    }
    EACH (trigger, &oversight->when)
        ok = ok && trigger_settle(trigger, oversight, workspace, network, error);
    network->wants_gate |= oversight->learn != NULL;
    if (oversight->learn || !oversight->trace)
        oversight->trace = oversight->learn ? TRACE_FILES : TRACE_PROGRAMS;
    return ok;
}

void oversight_free(Oversight *oversight)
{
    EACH (decoy, &oversight->decoy)
        replace_text(&decoy->contents, NULL);
}
