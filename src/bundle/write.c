// Gathers what a claim's bundle holds.
#include <string.h>

#include "base/path.h"
#include "bundle/bundle.h"
#include "bundle/layout.h"
#include "bundle/pack.h"
#include "lab/work.h"
#include "ledger/history.h"

static bool find_evidence(const State *state, const json_t *piece, RunRef *run, Error *error)
{
    const char *path = json_text_at(piece, "record");
    *run = (RunRef){.folder = -1};
    return !*path || state_find_run(state, path, run, error);
}

// Adds the manifest's line for it to `listed`.
static bool add_evidence(const State *state, const json_t *piece, Pack *pack, json_t *listed,
                         Error *error)
{
    __attribute__((cleanup(run_ref_free))) RunRef run;
    if (!find_evidence(state, piece, &run, error))
        return false;
    AUTO_FREE char *folder = run.folder >= 0 ? evidence_folder(json_array_size(listed)) : NULL;
    json_array_append_new(listed, json_pack("{ss so? ss? sb}", "name", json_text_at(piece, "name"),
                                            "run", run.id ? json_text(run.id) : NULL, "folder",
                                            folder, "in_state", run.in_state));
    return !folder || pack_add_record(pack, folder, run.path, error);
}

static bool is_named(const LoggedRun *run, void *ids)
{
    return json_object_get(ids, run->run);
}

static json_t *prove(const History *history, const json_t *result, Error *error)
{
    AUTO_JSON json_t *ids = json_pack("{sb}", json_text_at(result, "run"), true);
    size_t index;
    const json_t *piece;
    json_array_foreach (json_at(result, "evidence"), index, piece)
        json_object_set(ids, json_text_at(piece, "run"), json_true());
    LoggedRuns runs = {0};
    LIST(uint64_t) indices = {0};
    bool ok = history_runs(history, is_named, ids, &runs, error);
    EACH (run, &runs) {
        *APPEND(&indices) = (uint64_t)run->start_index;
        if (run->seal_index >= 0)
            *APPEND(&indices) = (uint64_t)run->seal_index;
    }
    json_t *proofs = ok ? history_prove_all(history, indices.items, indices.count, error) : NULL;
    free(indices.items);
    free(runs.items);
    return proofs ? json_pack("{so}", "proofs", proofs) : NULL;
}

static bool add_ledger(const History *history, Pack *pack, Error *error)
{
    FILE *spool = open_spool(error);
    if (!spool)
        return false;
    if (history_save(history, spool, error))
        return pack_add_spool(pack, SAVED_LEDGER_FILE, spool, error);
    fclose(spool);
    return false;
}

static bool add_proofs(const History *history, const json_t *result, Pack *pack, Error *error)
{
    AUTO_JSON json_t *proofs = prove(history, result, error);
    FILE *spool = proofs ? open_spool(error) : NULL;
    if (!spool)
        return false;
    json_dumpf(proofs, spool, JSON_COMPACT);
    putc('\n', spool);
    return pack_add_spool(pack, PROOFS_FILE, spool, error);
}

static bool gather(const State *state, const json_t *result, Pack *pack, json_t *listed,
                   Error *error)
{
    if (json_at(result, "ledger.problem"))
        return fail(error, "a bundle needs a sound ledger: %s",
                    json_text_at(result, "ledger.problem"));
    __attribute__((cleanup(history_close))) History history = {.fd = -1};
    AUTO_FREE char *claim = format("%s/runs/%s", state->path, json_text_at(result, "run"));
    if (!history_open(state, &history, error) || !add_ledger(&history, pack, error) ||
        !add_proofs(&history, result, pack, error) ||
        !pack_add_record(pack, CLAIM_FOLDER, claim, error))
        return false;
    size_t index;
    const json_t *piece;
    json_array_foreach (json_at(result, "evidence"), index, piece)
        if (!add_evidence(state, piece, pack, listed, error))
            return false;
    return true;
}

bool bundle_write(const State *state, const json_t *result, const char *path, Error *error)
{
    __attribute__((cleanup(pack_free))) Pack pack = {0};
    __attribute__((cleanup(draft_discard))) Draft draft = {0};
    AUTO_JSON json_t *listed = json_array();
    return draft_open(&draft, path, error) && gather(state, result, &pack, listed, error) &&
           pack_write(&pack,
                      json_pack("{si ss sO}", "format", BUNDLE_FORMAT, "run",
                                json_text_at(result, "run"), "evidence", listed),
                      state->key_path, draft.file, error) &&
           draft_deliver(&draft, error);
}
