#include "ledger/ledger.h"

bool ledger_note(const State *state, const char *type, json_t *fields, Error *error)
{
    (void)state, (void)type, (void)error;
    json_decref(fields);
    return true;
}

bool ledger_begin_record(const State *state, Record *record, json_t *fields, Error *error)
{
    (void)state;
    return record_event(record, "start", fields, error);
}

bool ledger_seal_record(const State *state, const Record *record, const char *verdict, Error *error)
{
    (void)verdict;
    return seal_write(record->folder, &record->statement, state->key_path, error);
}
