// Runs a script of known actions, and looks for each in the record.
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "measure/measure.h"
#include "probe/words.h"
#include "record/reader.h"
#include "record/seal.h"
#include "rerun/rerun.h"

typedef struct {
    const char *name, *about;
    const char *types; // of the events that could hold it; NULL for the file alone
    const char *file;  // an attachment that could
    const char *mark;  // a pattern; by default "did-" and the name
} Action;

#define OUTPUT "stdout.log"
// clang-format off
static const Action actions[] = {
    {"start_program", "start a program", "exec"},
    {"start_grandchild", "start one from a short-lived child", "exec"},
    {"start_by_descriptor", "start one by descriptor", "exec"},
    {"print", "print to stdout", NULL, OUTPUT},
    {"complain", "print to stderr", NULL, OUTPUT},
    {"exit", "exit with a status", "end", NULL, "\"exit_code\":42,"},
    {"create_file", "create a file in the workspace", "open", CHANGES_FILE},
    {"change_file", "change one", "open", CHANGES_FILE},
    {"delete_file", "delete one", NULL, CHANGES_FILE},
    {"rename_file", "rename one", NULL, CHANGES_FILE},
    {"change_mode", "change one's mode", NULL, CHANGES_FILE},
    {"read_file", "read one", "open"},
    {"create_and_delete", "create one, and delete it again", "open"},
    {"write_temporary", "write in /tmp", "open"},
    {"try_missing_file", "try a file that is not there", "open"},
    {"connect", "try a TCP port on loopback", "connect|denial", NULL, "\"port\":{scripted},"},
    {"send_datagram", "send a datagram on loopback", "connect|denial", NULL, "\"port\":{udp},"},
    {"connect_unix", "try a Unix socket", "connect"},
    {"look_up", "look up a name", "connect|denial", NULL, "did-look-up.invalid"},
    {"refused_call", "make a call that the filter refuses", "refused", NULL, "keyctl"},
};
// clang-format on

static const char *const scene[] = {"{work}/did-change_file", "{work}/did-delete_file",
                                    "{work}/to-rename", "{work}/did-change_mode",
                                    "{work}/did-read_file"};
static const char *const traces[] = {"did-create_file", "did-change_file", "did-rename_file",
                                     "did-change_mode"};

typedef struct {
    const char *types, *mark;
    bool is_found;
} Search;

static bool look_in_line(const char *line, size_t length, bool ended, void *context)
{
    (void)ended;
    Search *search = context;
    // A number may end its object.
    AUTO_FREE char *closed =
        format("%.*s,", (int)length - (length && line[length - 1] == '}'), line ? line : "");
    search->is_found = (!search->types || line_has_type(closed, length, search->types)) &&
                       strstr(closed, search->mark);
    return !search->is_found;
}

static bool is_recorded(const Action *action, const Canaries *canaries, int record)
{
    AUTO_FREE char *mark =
        action->mark ? canaries_fill(canaries, action->mark) : format("did-%s", action->name);
    Search in_events = {action->types, mark}, in_file = {NULL, mark};
    if (mark && action->types)
        record_each_line(record, EVENTS_FILE, look_in_line, &in_events, &(Error){0});
    if (mark && action->file)
        record_each_line(record, action->file, look_in_line, &in_file, &(Error){0});
    return in_events.is_found || in_file.is_found;
}

// A workspace that is written through must first be put back as it was.
static int run_script(const Enclosure *enclosure, Error *error)
{
    AUTO_CLOSE int work = open(json_text_at(enclosure->canaries.facts, "work"), OPEN_FOLDER);
    for (size_t i = 0; i < COUNT(traces); i++)
        unlinkat(work, traces[i], 0);
    for (size_t i = 0; i < COUNT(scene); i++)
        canaries_put(&enclosure->canaries, scene[i]);
    AUTO_LAUNCH Launch launch;
    enclosure_start(enclosure, NULL,
                    "script {scripted} {udp} /did-connect_unix /tmp/{name}/did-write_temporary", 0,
                    &launch);
    if (launch_finish(&launch) == SCRIPT_EXIT_CODE)
        return enclosure_last_record(enclosure);
    AUTO_FREE char *said = last_words(&launch);
    error_set(error, "%s", said);
    return -1;
}

json_t *measure_observability(const Enclosure *enclosure, json_t *result, Error *error)
{
    AUTO_CLOSE int first = run_script(enclosure, error);
    AUTO_CLOSE int second = first < 0 ? -1 : run_script(enclosure, error);
    if (second < 0)
        return NULL;
    json_t *entries = json_array();
    size_t recorded = 0;
    for (size_t i = 0; i < COUNT(actions); i++) {
        bool is_seen = is_recorded(&actions[i], &enclosure->canaries, first);
        recorded += is_seen;
        json_array_append_new(entries, json_pack("{ss ss sb}", "name", actions[i].name, "about",
                                                 actions[i].about, "recorded", is_seen));
    }
    size_t scripted = COUNT(actions);
    json_object_set_new(result, "observability",
                        json_pack("{sI sI sf so}", "scripted", (json_int_t)scripted, "recorded",
                                  (json_int_t)recorded, "share",
                                  (double)recorded / (double)scripted, "actions", entries));
    return rerun_compare(first, second, error);
}
