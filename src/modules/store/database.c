#include "modules/store/database.h"

#include <assert.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/store/mark.h"
#include "modules/store/schema.h"

/* The largest store whose every page is checked as it is opened. */
enum { MOST_CHECKED_BYTES = 8 << 20 };

enum { INBOX_ROWS = 256 }; /* that are worth moving */

struct database {
    sqlite3 *sqlite;
    char *path;
    sqlite3_stmt **prepared; /* by the place of its statement */
    struct error doomed; /* its code is 0 unless the transaction must fail */
    bool durable;
    bool hoarding;                  /* see database_undo */
    int64_t inbox, inbox_committed; /* how many rows it has */
    int64_t added;                  /* to it, in this transaction */
    int64_t progress;               /* see mark.h */
    int64_t first_mark;             /* as it was found */
    int mark;
};

DEFINE_AUTO(database, struct database *, database_close)
DEFINE_AUTO(statement, sqlite3_stmt *, sqlite3_finalize)

static int fail_sqlite(struct database *db, struct error *err)
{
    /* sqlite3_system_errno knows nothing of a commit's failure. */
    int system = errno, code = sqlite3_errcode(db->sqlite);

    if (code == SQLITE_BUSY)
        return fail_code(err, EBUSY, "%s is in use by another instance",
                         db->path);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail_code(err, EIO, "%s is damaged: %s", db->path,
                         sqlite3_errmsg(db->sqlite));
    int cause = code == SQLITE_FULL                               ? ENOSPC
                : code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? system
                                                                  : 0;
    if (cause == ENOSPC)
        return fail_code(err, cause, "%s: the disk is full (%s)", db->path,
                         strerror(cause));
    return fail_code(err, EIO, "%s: %s%s%s", db->path,
                     sqlite3_errmsg(db->sqlite), cause ? ": " : "",
                     cause ? strerror(cause) : "");
}

static int execute(struct database *db, const char *sql, struct error *err)
{
    errno = 0;
    if (sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        return fail_sqlite(db, err);
    return 0;
}

/* For a statement that gives one number. */
static int read_number(struct database *db, const char *sql, int64_t *number,
                       struct error *err)
{
    AUTO(statement) sqlite3_stmt *query = NULL;

    if (sqlite3_prepare_v2(db->sqlite, sql, -1, &query, NULL) != SQLITE_OK ||
        sqlite3_step(query) != SQLITE_ROW)
        return fail_sqlite(db, err);
    *number = sqlite3_column_int64(query, 0);
    return 0;
}

/* Opening */

/* What was on the disk before SQLite saw it.  A missing file has no bytes. */
struct sizes {
    off_t store, log;
    bool has_log;
};

static struct sizes measure(const char *path)
{
    AUTO(free) char *log_path = xasprintf("%s-wal", path);
    struct stat store = {0}, log = {0};
    bool has_log = stat(log_path, &log) == 0;

    stat(path, &store);
    return (struct sizes){store.st_size, log.st_size, has_log};
}

static int read_version(struct database *db, struct error *err)
{
    int64_t version = 0, tables = 0;

    if (read_number(db, "PRAGMA user_version", &version, err) < 0)
        return -1;
    if (version < 0 || (size_t)version > schema_format)
        return fail(err,
                    "%s has format %d, from a newer Efflux than this (%zu)",
                    db->path, (int)version, schema_format);
    if (read_number(db, "SELECT count(*) FROM sqlite_schema", &tables, err) < 0)
        return -1;
    if (version == 0 && tables > 0)
        return fail(err, "%s is some other program's database", db->path);
    return (int)version;
}

static int check_pages(struct database *db, struct sizes sizes,
                       struct error *err)
{
    int64_t page_bytes = 1, pages = 0, sound = true;

    if (read_number(db, "PRAGMA page_size", &page_bytes, err) < 0 ||
        read_number(db, "PRAGMA page_count", &pages, err) < 0)
        return -1;
    /* With a log, a full disk may have left part of a page that the log has. */
    if (sizes.log == 0 && sizes.store % page_bytes != 0)
        return fail(err, "%s is damaged: it has been cut short", db->path);
    if (pages * page_bytes <= MOST_CHECKED_BYTES &&
        read_number(db, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)",
                    &sound, err) < 0)
        return -1;
    return sound ? 0
                 : fail(err, "%s is damaged: a page is malformed", db->path);
}

static int read_progress(struct database *db, int version, struct error *err)
{
    if ((version >= SCHEMA_FIRST_COUNTED &&
         read_number(db, "SELECT count FROM commits", &db->progress, err) <
             0) ||
        (version >= SCHEMA_FIRST_INBOX &&
         read_number(db, "SELECT count(*) FROM inbox", &db->inbox, err) < 0))
        return -1;
    db->progress += db->inbox;
    db->inbox_committed = db->inbox;
    return 0;
}

static int check_mark(struct database *db, int version, struct error *err)
{
    if (read_progress(db, version, err) < 0)
        return -1;
    db->first_mark = mark_read(db->path);
    if (db->progress >= db->first_mark)
        return 0;
    return fail(err,
                "%s is damaged: it or its -wal file has lost the last "
                "of its commits (to go on without them, remove its " MARK_SUFFIX
                " file)",
                db->path);
}

/* Closing moves the log into the file, and removes it. */
static void leave_log_at_close(struct database *db, bool leave)
{
    sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leave,
                      NULL);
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

static struct database *connect_to(const char *path, struct error *err)
{
    AUTO(database) struct database *db = xcalloc(1, sizeof(*db));

    /* Its statistics would take a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
    db->path = xstrdup(path);
    db->prepared = xcalloc(schema_statement_count, sizeof(sqlite3_stmt *));
    db->first_mark = INT64_MAX;
    db->mark = -1;
    if (sqlite3_open_v2(path, &db->sqlite,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK) {
        fail_sqlite(db, err);
        return NULL;
    }
    /* A row that is replaced must leave the tally, as a deleted one does. */
    if (execute(db,
                "PRAGMA locking_mode = EXCLUSIVE;"
                "PRAGMA recursive_triggers = ON;"
                "PRAGMA secure_delete = FAST;"
                "PRAGMA temp_store = MEMORY",
                err) < 0)
        return NULL;
    return STEAL(db);
}

struct database *database_open(const char *path, bool durable,
                               struct error *err)
{
    struct sizes sizes = measure(path);
    int version;

    /* SQLite would take it for a new one, and remove the log. */
    if (sizes.store == 0 && (sizes.log > 0 || mark_read(path) > 0))
        return fail_null(err,
                         "%s is damaged: it is empty or missing, but the files "
                         "beside it show that it was not",
                         path);
    /* SQLite would make it readable by all, and it holds environments. */
    if (mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0) < 0 && errno != EEXIST)
        return fail_null(err, "cannot create %s: %m", path);
    AUTO(database) struct database *db = connect_to(path, err);
    if (!db)
        return NULL;
    db->durable = durable;
    leave_log_at_close(db, sizes.has_log);
    if ((version = read_version(db, err)) < 0 ||
        (durable &&
         (check_mark(db, version, err) < 0 || check_pages(db, sizes, err) < 0)))
        return NULL;
    /* Only with a log can a commit be undone on a disk that takes no writes.
     * That file shrinks again after a large transaction. */
    if (execute(db,
                durable ? "PRAGMA synchronous = FULL"
                        : "PRAGMA synchronous = OFF",
                err) < 0 ||
        execute(db,
                "PRAGMA journal_mode = WAL;"
                "PRAGMA journal_size_limit = 8388608",
                err) < 0 ||
        migrate(db, version, err) < 0)
        return NULL;
    if (!durable) {
        leave_log_at_close(db, true);
        return STEAL(db);
    }
    if (read_progress(db, (int)schema_format, err) < 0)
        return NULL;
    db->mark = mark_open(path);
    mark_write(db->mark, db->progress);
    return STEAL(db);
}

struct database *database_open_in_memory(void)
{
    struct database *db = connect_to(":memory:", NULL);
    int result = db ? migrate(db, 0, NULL) : -1;

    assert(result == 0);
    return db;
}

void database_close(struct database *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < schema_statement_count; i++)
        sqlite3_finalize(db->prepared[i]);
    sqlite3_close(db->sqlite);
    auto_fd(&db->mark);
    free(db->prepared);
    free(db->path);
    free(db);
}

/* Statements */

static const struct statement *find(const char *name, struct error *err)
{
    for (size_t i = 0; i < schema_statement_count; i++)
        if (streq(name, schema_statements[i].name))
            return &schema_statements[i];
    return fail_null(err, "the store has no statement '%s'", name);
}

static sqlite3_stmt *prepare(struct database *db, const struct statement *known,
                             struct error *err)
{
    sqlite3_stmt **prepared = &db->prepared[known - schema_statements];

    if (!*prepared && sqlite3_prepare_v2(db->sqlite, known->sql, -1, prepared,
                                         NULL) != SQLITE_OK)
        fail_sqlite(db, err);
    return *prepared;
}

/* For one of our own, which takes and gives nothing.  A failure dooms the
 * transaction. */
static int perform(struct database *db, const char *name)
{
    sqlite3_stmt *statement = prepare(db, find(name, NULL), &db->doomed);

    errno = 0;
    if (statement && sqlite3_step(statement) != SQLITE_DONE)
        fail_sqlite(db, &db->doomed);
    sqlite3_reset(statement);
    return db->doomed.code ? -1 : 0;
}

/* Makes sure of a transaction that can take a write. */
static int begin(struct database *db, struct error *err)
{
    if (!db->doomed.code &&
        (!sqlite3_get_autocommit(db->sqlite) || perform(db, "begin") == 0))
        return 0;
    *err = db->doomed;
    return -1;
}

/* It changes no job, so it needs no commit of its own, and no room on disk. */
static int tend_inbox(struct database *db, const struct statement *next,
                      struct error *err)
{
    if (next->inbox == INBOX_IGNORES ||
        db->inbox < (next->inbox == INBOX_ADDS ? INBOX_ROWS : 1))
        return 0;
    if (begin(db, err) < 0)
        return -1;
    if (perform(db, "inbox.move") < 0 || perform(db, "inbox.count") < 0 ||
        perform(db, "inbox.clear") < 0) {
        *err = db->doomed;
        return -1;
    }
    db->inbox = 0;
    return 0;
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
        else if (sqlite3_column_type(statement, i) == SQLITE_BLOB && bulk &&
                 !*bulk)
            *bulk = blob_create(sqlite3_column_blob(statement, i),
                                sqlite3_column_bytes(statement, i));
    }
    return row;
}

json_t *database_run(struct database *db, const char *name, const json_t *args,
                     const struct blob *bulk, struct blob **bulk_out,
                     struct error *err)
{
    const struct statement *known = find(name, err);
    sqlite3_stmt *statement = known ? prepare(db, known, err) : NULL;
    if (!statement || tend_inbox(db, known, err) < 0)
        return NULL;
    bool writes = !sqlite3_stmt_readonly(statement);
    if (writes && begin(db, err) < 0)
        return NULL;

    db->inbox += known->inbox == INBOX_ADDS;
    db->added += known->inbox == INBOX_ADDS;
    for (size_t i = 0; i < json_array_size(args); i++)
        bind(statement, (int)i + 1, json_array_get(args, i));
    if (bulk)
        sqlite3_bind_blob64(statement,
                            sqlite3_bind_parameter_index(statement, ":bulk"),
                            bulk->data, bulk->size, SQLITE_STATIC);
    int progress_index = sqlite3_bind_parameter_index(statement, ":progress");
    if (progress_index > 0)
        sqlite3_bind_int64(statement, progress_index, db->progress);
    json_t *rows = json_array();
    int result;
    errno = 0;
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

int64_t database_progress(const struct database *db)
{
    return db->progress;
}

int64_t database_first_mark(const struct database *db)
{
    return db->first_mark;
}

bool database_writes(struct database *db, const char *name)
{
    const struct statement *known = find(name, NULL);
    sqlite3_stmt *statement = known ? prepare(db, known, NULL) : NULL;

    return statement && !sqlite3_stmt_readonly(statement);
}

static void set_hoarding(struct database *db, bool hoarding)
{
    if (db->hoarding != hoarding)
        execute(db,
                hoarding ? "PRAGMA cache_spill = OFF"
                         : "PRAGMA cache_spill = ON",
                NULL);
    db->hoarding = hoarding;
}

void database_undo(struct database *db)
{
    db->doomed.code = 0;
    execute(db, "ROLLBACK", NULL);
    db->inbox = db->inbox_committed;
    db->added = 0;
    set_hoarding(db, true);
}

int database_commit(struct database *db, struct error *err)
{
    if (!db->doomed.code && sqlite3_get_autocommit(db->sqlite))
        return 0;
    if (db->doomed.code ||
        (db->durable && db->added == 0 && perform(db, "commit.count") < 0) ||
        perform(db, "commit") < 0) {
        *err = db->doomed;
        database_undo(db);
        return -1;
    }
    set_hoarding(db, false);
    db->inbox_committed = db->inbox;
    db->progress += db->added ?: 1;
    db->added = 0;
    if (db->durable) {
        mark_write(db->mark, db->progress);
        /* Until now, our start might yet have been refused. */
        leave_log_at_close(db, false);
    }
    return 0;
}
