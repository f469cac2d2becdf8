// Made-up records for the tests of src/explain. JSON is written with ' for ", and @ for hostile
// text.
#pragma once

#include "base/text.h"
#include "explain/explain.h"
#include "report/figures.h"
#include "support.h"

#define HOSTILE "<script>\\\"&</td>\\u001b[2J\\u202e%n|~"
#define ON "{'state':'enforced'}"
#define ISOLATION                                                                                  \
    "'user_namespace':" ON ",'mount_namespace':" ON ",'pid_namespace':" ON                         \
    ",'network_namespace':" ON ",'ipc_namespace':" ON ",'uts_namespace':" ON                       \
    ",'cgroup_namespace':" ON ",'no_new_privileges':" ON ",'no_capabilities':" ON ",'seccomp':" ON

static inline json_t *parse(const char *text)
{
    AUTO_BUFFER Buffer out = buffer_with_maximum(MIB);
    for (; *text; text++)
        buffer_add_text(&out, *text == '@' ? HOSTILE : *text == '\'' ? "\"" : (char[]){*text, 0});
    json_error_t problem;
    json_t *value = json_loads(buffer_text(&out), JSON_DECODE_ANY, &problem);
    check(value, "%s in %s", problem.text, out.data);
    return value;
}

// Adds the explanation to `claim`. Each record has `id` and `kind`, and perhaps `standing` (a
// number; supporting if it is missing), `verdict`, `summary`, `result` and `dossier`.
static inline void explain_with(json_t *claim, const json_t *records)
{
    Exhibits exhibits = {0};
    EACH_JSON (record, records)
        *APPEND(&exhibits) = (Exhibit){
            .id = (char *)json_text_at(record, "id"),
            .standing = json_at(record, "standing") ? json_number_at(record, "standing") & 3
                                                    : EXHIBIT_SUPPORTING,
            .kind = json_text_at(record, "kind"),
            .verdict = json_text_at(record, "verdict"),
            .summary = json_at(record, "summary"),
            .result = json_at(record, "result"),
            .dossier = json_at(record, "dossier"),
            .is_logged = true,
        };
    claim_explain(claim, &exhibits);
    free(exhibits.items);
}
