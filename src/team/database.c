#include "team/database.h"

#include <pthread.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/files.h"
#include "steward/refusal.h"

#define DATABASE_FILE DATABASE_FOLDER "/server.sqlite"
enum {
    PATIENCE_MILLISECONDS = 5000
};

static const char schema[] =
    "CREATE TABLE projects (name TEXT PRIMARY KEY, quota TEXT NOT NULL) STRICT;"
    "CREATE TABLE tokens (id TEXT PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, name TEXT NOT NULL,"
    " project TEXT NOT NULL REFERENCES projects, roles TEXT NOT NULL, makers TEXT NOT NULL,"
    " created TEXT NOT NULL, expires TEXT NOT NULL, revoked TEXT) STRICT;"
    "CREATE TABLE documents (project TEXT NOT NULL REFERENCES projects, kind TEXT NOT NULL,"
    " name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (project, kind, name)) STRICT;"
    "INSERT INTO projects VALUES ('" DEFAULT_PROJECT "', '{}');"
    "PRAGMA user_version = 1;";

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} Prepared;

static sqlite3 *database;
static LIST(Prepared) prepared;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static bool fail_in_database(Error *error)
{
    int code = sqlite3_errcode(database);
    return refuse(error, code == SQLITE_FULL ? STATUS_NO_ROOM : STATUS_UNAVAILABLE,
                  "the server's database: %s", sqlite3_errmsg(database));
}

static sqlite3_stmt *statement_for(const char *sql)
{
    EACH (known, &prepared)
        if (known->sql == sql)
            return known->statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(database, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) ==
        SQLITE_OK)
        *APPEND(&prepared) = (Prepared){sql, statement};
    return statement;
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        json_object_set_new(row, sqlite3_column_name(statement, i),
                            type == SQLITE_NULL ? json_null()
                            : type == SQLITE_INTEGER
                                ? json_integer(sqlite3_column_int64(statement, i))
                                : json_text((const char *)sqlite3_column_text(statement, i)));
    }
    return row;
}

static json_t *query(const char *sql, const json_t *values, Error *error)
{
    sqlite3_stmt *statement = statement_for(sql);
    for (size_t i = 0; statement && i < json_array_size(values); i++)
        sqlite3_bind_text(statement, (int)i + 1, json_string_value(json_array_get(values, i)), -1,
                          SQLITE_STATIC);
    AUTO_JSON json_t *rows = json_array();
    int step = SQLITE_ERROR;
    while (statement && (step = sqlite3_step(statement)) == SQLITE_ROW)
        json_array_append_new(rows, read_row(statement));
    bool ok = step == SQLITE_DONE || fail_in_database(error);
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    return ok ? json_incref(rows) : NULL;
}

json_t *database_rows(const char *sql, json_t *values, Error *error)
{
    pthread_mutex_lock(&lock);
    json_t *rows = database ? query(sql, values, error) : json_array();
    pthread_mutex_unlock(&lock);
    json_decref(values);
    return rows;
}

json_t *database_row(const char *sql, json_t *values, Error *error)
{
    AUTO_JSON json_t *rows = database_rows(sql, values, error);
    if (rows && !json_array_size(rows))
        return refuse_null(error, STATUS_NOT_FOUND, "there is no such thing");
    return json_incref(json_array_get(rows, 0));
}

bool database_do(const char *sql, json_t *values, Error *error)
{
    AUTO_JSON json_t *rows = database_rows(sql, values, error);
    return rows;
}

bool transaction_begin(Transaction *transaction, Error *error)
{
    pthread_mutex_lock(&lock);
    transaction->is_open = database_do("BEGIN IMMEDIATE", NULL, error);
    if (!transaction->is_open)
        pthread_mutex_unlock(&lock);
    return transaction->is_open;
}

bool transaction_commit(Transaction *transaction, Error *error)
{
    if (!database_do("COMMIT", NULL, error))
        return false;
    transaction->is_open = false;
    pthread_mutex_unlock(&lock);
    return true;
}

void transaction_drop(Transaction *transaction)
{
    if (!transaction->is_open)
        return;
    database_do("ROLLBACK", NULL, &(Error){0});
    transaction->is_open = false;
    pthread_mutex_unlock(&lock);
}

// Two first starts may race, and the change of journal does not wait as other steps do.
static bool set_journal(Error *error)
{
    int status = SQLITE_BUSY;
    for (int tries = 0; status == SQLITE_BUSY && tries < 100; tries++) {
        usleep(tries ? 20000 : 0);
        status = sqlite3_exec(database,
                              "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                              "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
                              NULL, NULL, NULL);
    }
    return status == SQLITE_OK || fail_in_database(error);
}

static bool settle_format(Error *error)
{
    AUTO_TRANSACTION Transaction transaction = {0};
    AUTO_JSON json_t *row = set_journal(error) && transaction_begin(&transaction, error)
                                ? database_row("PRAGMA user_version", NULL, error)
                                : NULL;
    int64_t version = json_number_at(row, "user_version");
    if (version > DATABASE_FORMAT)
        return fail(error, "it is from a newer cloche; upgrade");
    return row &&
           (version || sqlite3_exec(database, schema, NULL, NULL, NULL) == SQLITE_OK ||
            fail_in_database(error)) &&
           transaction_commit(&transaction, error);
}

bool database_open(const State *state, Error *error)
{
    AUTO_FREE char *path = format("%s/" DATABASE_FILE, state->root_path);
    if (!make_folders(state->root, DATABASE_FOLDER, 0700))
        return fail_errno(error, "cannot make %s/" DATABASE_FOLDER, state->root_path);
    mode_t usual = umask(077);
    bool ok = sqlite3_open_v2(path, &database,
                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                              NULL) == SQLITE_OK &&
              sqlite3_busy_timeout(database, PATIENCE_MILLISECONDS) == SQLITE_OK;
    ok = ok ? settle_format(error) : fail_in_database(error);
    umask(usual);
    return ok || fail_within(error, "%s", path);
}

void database_close(void)
{
    pthread_mutex_lock(&lock);
    EACH (known, &prepared)
        sqlite3_finalize(known->statement);
    free(prepared.items);
    prepared.items = NULL;
    prepared.count = 0;
    sqlite3_close(database);
    database = NULL;
    pthread_mutex_unlock(&lock);
}
