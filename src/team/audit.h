// Changes and refusals, into the project's ledger. An entry names a token by its id alone, since a
// ledger is handed to others and never erased.
#pragma once

#include "team/asker.h"

// Takes `details` over; it may be NULL. If this fails, the change must not be made.
bool audit_change(const Asker *asker, const char *action, json_t *details, Error *error);
bool audit_run(const Asker *asker, const char *action, const char *run, Error *error);
// One with no project goes to the default's. A flood is only counted.
void audit_refusal(const Asker *asker, const char *route, int status);
// Enters those counts.
void audit_flush(void);
