// The record of a task: what it read and wrote, by digest, and its result.
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "jail/landlock.h"
#include "lab/task.h"
#include "record/json.h"
#include "record/key.h"
#include "record/settings.h"

// A pipe cannot be read again, so it has no digest.
static json_t *describe_file(const char *path, int fd)
{
    struct stat status;
    Digest digest;
    json_t *file = json_pack("{so}", "path", json_text(path));
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && sha256_file(fd, &digest))
        json_object_update_new(
            file, json_pack("{sI ss}", "bytes", (json_int_t)status.st_size, "sha256", digest.hex));
    return file;
}

json_t *task_describe_inputs(const Workplace *place)
{
    json_t *inputs = json_array();
    EACH (path, &place->inputs) {
        AUTO_CLOSE int fd = strcmp(*path, "-") == 0 ? -1 : open(*path, OPEN_TO_READ);
        json_array_append_new(inputs, describe_file(*path, fd));
    }
    return inputs;
}

static json_t *describe_start(const Workplace *place, json_t *inputs, const Record *record,
                              const Strings *command)
{
    return json_pack(
        "{si si ss ss so so so sO}", "format", RECORD_FORMAT, "result_format", RESULT_FORMAT, "id",
        record->statement.run, "kind", place->task->name, "command", record_texts(record, command),
        "platform", describe_platform(landlock_abi()), "options",
        record_settings(record, place->task->options, place->work.options), "inputs", inputs);
}

static json_t *describe_end(const Workplace *place)
{
    const Draft *data = &place->data;
    return json_pack("{s{si ss} so*}", "outcome", "exit_code", place->work.outcome, "reason",
                     "exited", "written",
                     data->file ? describe_file(data->path ? data->path : "-",
                                                data->is_direct ? -1 : fileno(data->file))
                                : NULL);
}

bool task_record(Workplace *place, json_t *inputs, const Strings *command, Error *error)
{
    const State *state = place->work.state;
    RunId id;
    if (!key_check(state->key_path, error) || !run_id_draw(&id, error))
        return false;
    AUTO_FREE char *path = format("%s/runs/%s", state->path, id.text);
    json_object_update_new(place->work.result,
                           json_pack("{ss so}", "run", id.text, "record", json_text(path)));
    AUTO_BUFFER Buffer result = buffer_with_maximum(SIZE_MAX / 2);
    json_add_line(&result, place->work.result);
    Attachment attachment = attachment_named(RESULT_FILE, INT64_MAX);
    __attribute__((cleanup(record_close))) Record record;
    bool ok =
        record_create(&record, state->runs, id.text, &(Strings){0}, error) &&
        record_event(&record, "start", describe_start(place, inputs, &record, command), error) &&
        attachment_store(&record, &attachment, result.data, result.length, error) &&
        attachment_finish(&record, &attachment, error) &&
        record_event(&record, "end", describe_end(place), error) &&
        record_seal(&record, state->key_path, error);
    if (ok)
        state_set_last(state, id.text);
    return ok;
}
