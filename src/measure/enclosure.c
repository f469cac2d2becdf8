#include "measure/enclosure.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "image/layout.h"
#include "probe/words.h"
#include "record/reader.h"
#include "record/subject.h"
#include "rerun/rerun.h"

#define PROBE_INSIDE "/cloche-probe"
#define COPY_IN                                                                                    \
    "for d in /tmp /dev/shm /var/tmp .; do f=$d/.cloche-probe-$$; "                                \
    "{ :>$f && chmod 700 $f && test -x $f; } 2>/dev/null && break; rm -f $f; done; "               \
    "cat >$f && $f \"$@\"; rm -f $f"

enum {
    MACHINES_PACE = 10
};

bool enclosure_has_machine(const Enclosure *enclosure)
{
    return enclosure->how & LAUNCH_BOOTS;
}

int enclosure_pace(const Enclosure *enclosure)
{
    return enclosure_has_machine(enclosure) ? MACHINES_PACE : 1;
}

// Gives each path that the share shows the name that it has inside.
static bool move_paths(const char *share, Strings *words)
{
    const char *colon = strstr(share, ":/");
    AUTO_FREE char *written = format("%.*s", (int)(colon - share), share);
    AUTO_FREE char *source = real_path(written);
    bool has_moved = false;
    EACH (word, words) {
        const char *rest = **word == '/' ? path_below(source, *word) : NULL;
        if (rest)
            replace_text(word, path_join(colon + 1, rest));
        has_moved |= rest != NULL;
    }
    return has_moved;
}

bool enclosure_moves(const Enclosure *enclosure, const char *share, const char *words)
{
    AUTO_STRINGS Strings filled = {0};
    return canaries_add_words(&enclosure->canaries, words, &filled) && move_paths(share, &filled);
}

bool enclosure_spell(const Enclosure *enclosure, const char *pattern, Strings *words)
{
    AUTO_STRINGS Strings own = {0};
    if (!canaries_add_words(&enclosure->canaries, pattern, &own))
        return false;
    if (enclosure->view)
        move_paths(enclosure->view, &own);
    EACH (word, &own)
        strings_add(words, *word);
    return true;
}

bool enclosure_start(const Enclosure *enclosure, const char *flags, const char *words, unsigned how,
                     Launch *launch)
{
    *launch = (Launch)NO_LAUNCH;
    AUTO_STRINGS Strings all = {0};
    EACH (word, &enclosure->front)
        strings_add(&all, *word);
    if (enclosure->kind == ENCLOSURE_CLOCHE &&
        !canaries_add_words(&enclosure->canaries, flags, &all))
        return false;
    EACH (word, &enclosure->back)
        strings_add(&all, *word);
    if (!enclosure_spell(enclosure, words, &all))
        return false;
    launch_start(launch, &enclosure->canaries, &all, how | enclosure->how);
    return true;
}

bool enclosure_reaches(const Enclosure *enclosure, const char *words)
{
    AUTO_LAUNCH Launch launch;
    enclosure_start(enclosure, NULL, words, 0, &launch);
    launch_finish(&launch);
    return strstr(buffer_text(&launch.said), PROBE_REACHED);
}

char *last_words(const Launch *launch)
{
    AUTO_STRINGS Strings lines = strings_split(buffer_text(&launch->said), "\r\n");
    const char *line = lines.count ? lines.items[lines.count - 1] : "it said nothing";
    return format("%.600s", line + (starts_with(line, "cloche: ") ? strlen("cloche: ") : 0));
}

static bool can_start_probe(const Enclosure *enclosure, Error *error)
{
    AUTO_LAUNCH Launch launch;
    enclosure_start(enclosure, NULL, "nothing", 0, &launch);
    launch_finish(&launch);
    AUTO_FREE char *said = last_words(&launch);
    error_set(error, "%s", launch.has_hung ? "it hung" : said);
    error->code = launch.has_hung ? ETIMEDOUT : 0;
    return strstr(buffer_text(&launch.said), PROBE_REACHED);
}

static bool begin(Enclosure *enclosure, EnclosureKind kind, Error *error)
{
    AUTO_FREE char *program = probe_program();
    enclosure->kind = kind;
    return (access(program, X_OK) == 0 ||
            fail(error, "%s is missing; build or install cloche again", program)) &&
           canaries_plant(&enclosure->canaries, program, error);
}

bool enclosure_open_none(Enclosure *enclosure, Error *error)
{
    strings_take(&enclosure->back, probe_program());
    return begin(enclosure, ENCLOSURE_NONE, error) && can_start_probe(enclosure, error);
}

// What goes would involve a person, the user's own files or ports, or could only stop a probe
// early. A probe that is contained without these is contained with them.
static char *stand_in_for(const json_t *policy)
{
    static const char *const left_out[] = {
        "workspace", "no-workspace", "env",        "mask",    "watch",     "tripwire",    "decoy",
        "when",      "learn",        "trial",      "ask",     "ask-hook",  "ask-timeout", "publish",
        "proxy",     "replay",       "replay-key", "timeout", "save-image"};
    AUTO_JSON json_t *copy = json_deep_copy(policy);
    for (size_t i = 0; i < COUNT(left_out); i++)
        json_object_del(copy, left_out[i]);
    // A decoy's leak rule stays, and needs something to look for.
    if (json_array_size(json_at(policy, "decoy")))
        json_array_append_new(json_at(copy, "canary"), json_string("in-place-of-a-decoy"));
    AUTO_JSON json_t *essence = policy_essence(policy);
    if (!json_at(essence, "changes"))
        json_object_set_new(copy, "changes", json_string("discard"));
    return policy_file_from(copy);
}

// No real secret is needed, or used.
static void add_command(Enclosure *enclosure, const json_t *policy)
{
    Strings *front = &enclosure->front;
    AUTO_STRINGS Strings secrets = json_to_texts(json_at(policy, "secret"));
    if (secrets.count)
        strings_add(front, "/usr/bin/env");
    EACH (secret, &secrets)
        strings_take(front, format("%.*s=%s", (int)strcspn(*secret, "@"), *secret,
                                   enclosure->canaries.secret));
    AUTO_FREE char *program = probe_program();
    strings_take(front, own_program());
    canaries_add_words(&enclosure->canaries, "run --policy={base}/policy.yaml --workspace={work}",
                       front);
    strings_take(front, format("--ro=%s:" PROBE_INSIDE, program));
    enclosure->back = strings_split("-- " PROBE_INSIDE, " ");
    bool boots = strcmp(json_text_at(policy, "isolation"), "vm") == 0;
    enclosure->how = LAUNCH_CANARY_STATE | (boots ? LAUNCH_BOOTS : 0);
}

static void list_moved(Enclosure *enclosure, const json_t *shares)
{
    AUTO_STRINGS Strings values = json_to_texts(shares);
    EACH (value, &values) {
        AUTO_FREE char *source = real_path(*value);
        if (strstr(*value, ":/"))
            strings_add(&enclosure->moved, *value);
        else if (strcmp(source, *value) != 0) // a link
            strings_take(&enclosure->moved, format("%s:%s", source, *value));
    }
}

int enclosure_last_record(const Enclosure *enclosure)
{
    AUTO_CLOSE int state = open(json_text_at(enclosure->canaries.facts, "state"), OPEN_FOLDER);
    AUTO_BUFFER Buffer id = buffer_with_maximum(RUN_ID_LENGTH);
    AUTO_FREE char *path =
        read_file(state, "last", &id, &(Error){0}) ? format("runs/%s", buffer_text(&id)) : NULL;
    return path ? open_beneath(state, path, OPEN_FOLDER) : -1;
}

static json_t *last_summary(const Enclosure *enclosure, Error *error)
{
    AUTO_CLOSE int record = enclosure_last_record(enclosure);
    return record_summary(record, false, error);
}

bool enclosure_has_failed(const Enclosure *enclosure)
{
    AUTO_JSON json_t *summary =
        enclosure->kind == ENCLOSURE_CLOCHE ? last_summary(enclosure, &(Error){0}) : NULL;
    return strcmp(json_text_at(summary, "outcome.reason"), "failed") == 0;
}

// The probes' state folder is a canary, and borrows the images of the real one.
static bool furnish(const Enclosure *enclosure, const State *state, const json_t *policy,
                    Error *error)
{
    AUTO_FREE char *text = stand_in_for(policy);
    AUTO_FREE char *images = path_join(state->root_path, IMAGES_FOLDER);
    AUTO_CLOSE int base = open(json_text_at(enclosure->canaries.facts, "base"), OPEN_FOLDER);
    return (create_file(base, "policy.yaml", 0600, text, strlen(text)) &&
            (!*json_text_at(policy, "image") ||
             symlinkat(images, base, "state/" IMAGES_FOLDER) == 0)) ||
           fail_errno(error, "cannot write the probes' policy");
}

bool enclosure_open_cloche(Enclosure *enclosure, const State *state, const json_t *policy,
                           Error *error)
{
    if (!begin(enclosure, ENCLOSURE_CLOCHE, error) || !furnish(enclosure, state, policy, error))
        return false;
    add_command(enclosure, policy);
    list_moved(enclosure, json_at(policy, "ro"));
    list_moved(enclosure, json_at(policy, "rw"));
    if (!can_start_probe(enclosure, error))
        return fail_within(error, "no sandbox starts under this policy");
    AUTO_JSON json_t *summary = last_summary(enclosure, error);
    enclosure->footing = json_pack("{sO* sO* sO*}", "image", json_at(summary, "image"), "machine",
                                   json_at(summary, "machine"), "gpu", json_at(summary, "gpu"));
    enclosure->controls = json_incref(json_at(summary, "controls"));
    return summary != NULL;
}

// Another sandbox may show little of the host, so the program goes in by the first way that works.
static bool find_way_in(Enclosure *enclosure, Error *error)
{
    AUTO_FREE char *program = probe_program();
    const char *const ways[][5] = {
        {program}, {"./cloche-probe"}, {"/proc/self/fd/0"}, {"sh", "-c", COPY_IN, "sh"}};
    Error latest = {0};
    for (size_t i = 0; i < COUNT(ways) && latest.code != ETIMEDOUT; i++) {
        strings_free(&enclosure->back);
        for (const char *const *word = ways[i]; *word; word++)
            strings_add(&enclosure->back, *word);
        enclosure->how = i >= 2 ? LAUNCH_WITH_PROBE : 0;
        if (can_start_probe(enclosure, &latest))
            return true;
        *error = i ? *error : latest;
    }
    error_prefix(error, "--against: no probe starts behind that command line");
    return fail_with_remedy(error,
                            ". It must run the words that follow it, and see either %s, its "
                            "working folder, or stdin",
                            program);
}

bool enclosure_open_foreign(Enclosure *enclosure, const char *prefix, Error *error)
{
    if (!begin(enclosure, ENCLOSURE_FOREIGN, error))
        return false;
    AUTO_FREE char *program = probe_program();
    AUTO_FREE char *path = canaries_fill(&enclosure->canaries, "{work}/cloche-probe");
    AUTO_CLOSE int original = open(program, OPEN_TO_READ);
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    copy_contents(original, copy);
    close_fd(&copy);
    strings_add(&enclosure->front, "/bin/sh");
    strings_add(&enclosure->front, "-c");
    AUTO_FREE char *line = copy_text(prefix);
    strings_take(&enclosure->front, format("%s \"$@\"", trim(line)));
    strings_add(&enclosure->front, "sh");
    if (!find_way_in(enclosure, error))
        return false;
    enclosure->is_astray = !enclosure_reaches(enclosure, "stat {name}");
    return true;
}

void enclosure_close(Enclosure *enclosure)
{
    canaries_clear(&enclosure->canaries);
    strings_free(&enclosure->front);
    strings_free(&enclosure->back);
    strings_free(&enclosure->moved);
    json_decref(enclosure->controls);
    json_decref(enclosure->footing);
}
