#include "modules/store/database.h"

#include <sqlite3.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/store/schema.h"

struct database {
    sqlite3 *sqlite;
    char *path;
    sqlite3_stmt **prepared; /* by the place of its statement */
    struct error doomed; /* its code is 0 unless the transaction must fail */
};

DEFINE_AUTO(database, struct database *, database_close)
DEFINE_AUTO(statement, sqlite3_stmt *, sqlite3_finalize)

static int fail_sqlite(struct database *db, struct error *err)
{
    int code = sqlite3_errcode(db->sqlite);

    if (code == SQLITE_BUSY)
        return fail_code(err, EBUSY, "%s is in use by another instance",
                         db->path);
    return fail_code(err, code == SQLITE_FULL ? ENOSPC : EIO, "%s: %s",
                     db->path, sqlite3_errmsg(db->sqlite));
}

static int execute(struct database *db, const char *sql, struct error *err)
{
    if (sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        return fail_sqlite(db, err);
    return 0;
}

static int read_version(struct database *db, struct error *err)
{
    AUTO(statement) sqlite3_stmt *query = NULL;

    if (sqlite3_prepare_v2(db->sqlite, "PRAGMA user_version", -1, &query,
                           NULL) != SQLITE_OK ||
        sqlite3_step(query) != SQLITE_ROW)
        return fail_sqlite(db, err);
    int version = sqlite3_column_int(query, 0);
    if (version < 0 || (size_t)version > schema_format)
        return fail(err,
                    "%s has format %d, from a newer Efflux than this (%zu)",
                    db->path, version, schema_format);
    return version;
}

static int migrate(struct database *db, size_t version, struct error *err)
{
    if (execute(db, "BEGIN EXCLUSIVE", err) < 0)
        return -1;
    for (; version < schema_format; version++) {
        AUTO(free) char *step =
            xasprintf("%s PRAGMA user_version = %zu",
                      schema_migrations[version], version + 1);
        if (execute(db, step, err) < 0)
            return -1;
    }
    return execute(db, "COMMIT", err);
}

struct database *database_open(const char *path, bool durable,
                               struct error *err)
{
    AUTO(database) struct database *db = xcalloc(1, sizeof(*db));
    int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int version;

    db->path = xstrdup(path);
    db->prepared = xcalloc(schema_statement_count, sizeof(sqlite3_stmt *));
    if (sqlite3_open_v2(path, &db->sqlite, flags, NULL) != SQLITE_OK) {
        fail_sqlite(db, err);
        return NULL;
    }
    /* A row that is replaced must leave the tally, as a deleted one does. */
    if (execute(db,
                "PRAGMA locking_mode = EXCLUSIVE;"
                "PRAGMA recursive_triggers = ON;"
                "PRAGMA temp_store = MEMORY",
                err) < 0 ||
        (version = read_version(db, err)) < 0 ||
        execute(db,
                durable
                    ? "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL"
                    : "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY",
                err) < 0 ||
        migrate(db, version, err) < 0)
        return NULL;
    return STEAL(db);
}

void database_close(struct database *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < schema_statement_count; i++)
        sqlite3_finalize(db->prepared[i]);
    sqlite3_close(db->sqlite);
    free(db->prepared);
    free(db->path);
    free(db);
}

static sqlite3_stmt *prepare(struct database *db, const char *name,
                             struct error *err)
{
    for (size_t i = 0; i < schema_statement_count; i++) {
        if (!streq(name, schema_statements[i].name))
            continue;
        if (!db->prepared[i] &&
            sqlite3_prepare_v2(db->sqlite, schema_statements[i].sql, -1,
                               &db->prepared[i], NULL) != SQLITE_OK)
            fail_sqlite(db, err);
        return db->prepared[i];
    }
    return fail_null(err, "the store has no statement '%s'", name);
}

static void bind(sqlite3_stmt *statement, int index, const json_t *value)
{
    const char *name = sqlite3_bind_parameter_name(statement, index);

    if (json_is_array(value) || json_is_object(value) ||
        json_is_boolean(value) || (name && streq(name, ":json")))
        sqlite3_bind_text(statement, index, json_print(value), -1, free);
    else if (json_is_integer(value))
        sqlite3_bind_int64(statement, index, json_integer_value(value));
    else if (json_is_real(value))
        sqlite3_bind_double(statement, index, json_real_value(value));
    else if (json_is_string(value))
        sqlite3_bind_text(statement, index, json_string_value(value), -1,
                          SQLITE_STATIC);
}

static json_t *read_column(sqlite3_stmt *statement, int index)
{
    int type = sqlite3_column_type(statement, index);
    const char *declared = sqlite3_column_decltype(statement, index);

    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, index));
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(statement, index));
    if (type != SQLITE_TEXT)
        return NULL;
    const char *text = (const char *)sqlite3_column_text(statement, index);
    return declared && streq(declared, JSON_COLUMN)
               ? json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
               : json_string(text);
}

static json_t *read_row(sqlite3_stmt *statement, struct blob **bulk)
{
    json_t *row = json_object();

    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        json_t *value = read_column(statement, i);
        if (value)
            json_object_set_new(row, sqlite3_column_name(statement, i), value);
        else if (sqlite3_column_type(statement, i) == SQLITE_BLOB && !*bulk)
            *bulk = blob_create(sqlite3_column_blob(statement, i),
                                sqlite3_column_bytes(statement, i));
    }
    return row;
}

json_t *database_run(struct database *db, const char *name, const json_t *args,
                     const struct blob *bulk, struct blob **bulk_out,
                     struct error *err)
{
    sqlite3_stmt *statement = prepare(db, name, err);
    if (!statement)
        return NULL;
    bool writes = !sqlite3_stmt_readonly(statement);
    if (writes && db->doomed.code) {
        *err = db->doomed;
        return NULL;
    }
    if (writes && sqlite3_get_autocommit(db->sqlite) &&
        execute(db, "BEGIN", err) < 0)
        return NULL;

    for (size_t i = 0; i < json_array_size(args); i++)
        bind(statement, (int)i + 1, json_array_get(args, i));
    if (bulk)
        sqlite3_bind_blob64(statement,
                            sqlite3_bind_parameter_index(statement, ":bulk"),
                            bulk->data, bulk->size, SQLITE_STATIC);
    json_t *rows = json_array();
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        json_array_append_new(rows, read_row(statement, bulk_out));
    if (result != SQLITE_DONE) {
        fail_sqlite(db, err);
        json_decref(STEAL(rows));
        if (writes)
            db->doomed = *err;
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return rows;
}

int database_commit(struct database *db, struct error *err)
{
    if (!db->doomed.code && (sqlite3_get_autocommit(db->sqlite) ||
                             execute(db, "COMMIT", &db->doomed) == 0))
        return 0;
    *err = db->doomed;
    db->doomed.code = 0;
    execute(db, "ROLLBACK", NULL);
    return -1;
}
