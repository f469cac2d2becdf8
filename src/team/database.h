// The server's SQLite file: projects, tokens, and documents such as templates. Any thread may use
// it, and so may several processes. A commit is on the disk when it returns.
#pragma once

#include "record/json.h"
#include "record/state.h"

#define DATABASE_FOLDER SERVER_FOLDER "/database"
enum {
    DATABASE_FORMAT = 1
};

bool database_open(const State *state, Error *error);
void database_close(void);

// Yields each row as an object, or NULL. `sql` is a literal. `values`, an array or NULL, is taken
// over. With no database open, there are no rows.
json_t *database_rows(const char *sql, json_t *values, Error *error);
// The first of them. With none, it yields NULL and an error whose code is STATUS_NOT_FOUND.
json_t *database_row(const char *sql, json_t *values, Error *error);
bool database_do(const char *sql, json_t *values, Error *error);

// Keeps all others out until it is committed, or goes out of scope.
typedef struct {
    bool is_open;
} Transaction;

#define AUTO_TRANSACTION __attribute__((cleanup(transaction_drop)))
bool transaction_begin(Transaction *transaction, Error *error);
bool transaction_commit(Transaction *transaction, Error *error);
void transaction_drop(Transaction *transaction);
