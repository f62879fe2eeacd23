#include "check.h"
#include "scratch.h"

#include <fcntl.h>
#include <sqlite3.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "modules/store/database.h"
#include "modules/store/mark.h"
#include "modules/store/schema.h"

enum { PAGE_BYTES = 4096 };

#define ACTIVE_JOB(id) "[" #id ",'spec',null,null,[],null,null,0]"
#define ENDED_JOB(id, time)                                                    \
    "[" #id ",'spec',null,null,[],null," #time ",0,0,'name',null,1]"

static struct database *open_store(const char *path)
{
    struct database *db = database_open(path, true, &err);

    assert_made(db);
    return db;
}

static json_t *run(struct database *db, const char *name, const char *args)
{
    AUTO(json) json_t *json = parse(args);
    return database_run(db, name, json, NULL, &(struct blob *){NULL}, &err);
}

static void put(struct database *db, const char *name, const char *args)
{
    assert_json(run(db, name, args), "[]");
}

/* A store with a jobspec and job 1. */
static void make_store(const char *path)
{
    struct database *db = open_store(path);

    put(db, "document.put", "['spec',{'version':1}]");
    put(db, "job.put", ACTIVE_JOB(1));
    assert_ok(database_commit(db, &err));
    database_close(db);
}

static struct buffer contents(const char *path)
{
    AUTO(fd) int fd = open(path, O_RDONLY);
    struct buffer bytes = {0};

    assert_true(buffer_read(&bytes, fd, 1 << 20) > 0);
    return bytes;
}

static void assert_refused_and_untouched(const char *path, const char *why)
{
    AUTO(buffer) struct buffer before = contents(path);
    struct database *db = database_open(path, true, &err);
    bool opened = db != NULL;

    database_close(db);
    assert_contains(opened ? "(opened)" : err.text, why);
    assert_contains(err.text, path);
    AUTO(buffer) struct buffer after = contents(path);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.data, before.data, before.size);
}

static void
what_was_committed_is_there_after_reopening_and_nothing_else(void **state)
{
    make_store("reopened");
    struct database *db = open_store("reopened");
    put(db, "job.put", ACTIVE_JOB(2));
    assert_json(run(db, "job.last", "[]"), "[{'id':2}]");
    database_close(db);

    db = open_store("reopened");
    assert_json(run(db, "job.active", "[]"),
                "[{'id':1,'spec':'spec','log':[]}]");
    assert_json(run(db, "document.active", "[]"),
                "[{'hash':'spec','body':{'version':1}}]");
    database_close(db);
}

static void output_comes_back_byte_for_byte(void **state)
{
    AUTO(blob) struct blob *sent = blob_create("\0\xff'", 3), *read = NULL;
    AUTO(json) json_t *job = parse(ENDED_JOB(1, 5.0)), *id = parse("[1]");

    make_store("output");
    struct database *db = open_store("output");
    assert_json(database_run(db, "job.put", job, sent, &read, &err), "[]");
    assert_json(database_run(db, "job.get", id, NULL, &read, &err),
                "[{'id':1,'log':[],'spooled':0,'spec_body':{'version':1}}]");
    assert_int_equal(blob_size(read), sent->size);
    assert_memory_equal(blob_data(read), sent->data, sent->size);
    database_close(db);
}

static json_t *ids_on_page(struct database *db, const char *args)
{
    AUTO(json) json_t *rows = run(db, "job.page", args);
    json_t *list = json_array(), *row;
    size_t index;

    json_array_foreach (rows, index, row)
        json_array_append(list, json_object_get(row, "id"));
    return list;
}

static void pages_of_ended_jobs_skip_none_that_ended_together(void **state)
{
    make_store("pages");
    struct database *db = open_store("pages");
    put(db, "job.put", ENDED_JOB(2, 9.5));
    put(db, "job.put", ENDED_JOB(3, 5.5));
    put(db, "job.put", ENDED_JOB(4, 5.5));
    assert_json(ids_on_page(db, "[99,0,0,2]"), "[2,4]");
    assert_json(ids_on_page(db, "[5.5,4,0,2]"), "[3]");
    database_close(db);
}

static void state_keeps_any_value_and_is_read_by_prefix(void **state)
{
    struct database *db = open_store("state");

    put(db, "state.put", "['a.text','7']");
    put(db, "state.put", "['a.\u00e9',1]");
    put(db, "state.put", "['a.\u00e9',{'b':[2]}]");
    put(db, "state.put", "['a.gone',true]");
    put(db, "state.put", "['a/other',1]");
    put(db, "state.delete", "['a.gone']");
    assert_json(run(db, "state.get", "['a.']"),
                "[{'key':'a.text','value':'7'},"
                "{'key':'a.\u00e9','value':{'b':[2]}}]");
    database_close(db);
}

static void the_tally_counts_each_ended_job_once(void **state)
{
    make_store("tally");
    struct database *db = open_store("tally");
    put(db, "job.put", ENDED_JOB(1, 5.5));
    put(db, "job.put", ENDED_JOB(1, 5.5));
    put(db, "job.put", ENDED_JOB(2, 6.5));
    put(db, "job.put", ACTIVE_JOB(3));
    assert_json(run(db, "job.tally", "[]"),
                "[{'queue':'','result':1,'count':2}]");
    assert_json(run(db, "job.purge", "[0,1,10]"), "[{'id':1,'spooled':0}]");
    assert_json(run(db, "job.tally", "[]"),
                "[{'queue':'','result':1,'count':1}]");
    database_close(db);
}

static void reads_see_the_latest_update_even_after_an_undo(void **state)
{
    make_store("inbox");
    struct database *db = open_store("inbox");
    put(db, "job.update", ACTIVE_JOB(1));
    put(db, "job.update", ENDED_JOB(1, 5.5));
    assert_ok(database_commit(db, &err));
    for (int i = 0; i < 3; i++) {
        assert_json(run(db, "job.active", "[]"), "[]");
        assert_json(run(db, "job.tally", "[]"),
                    "[{'queue':'','result':1,'count':1}]");
        database_undo(db);
        if (i == 1) {
            database_close(db);
            db = open_store("inbox");
        }
    }
    database_close(db);
}

static void assert_marked(struct database *db, int64_t progress)
{
    assert_ok(database_commit(db, &err));
    assert_int_equal(mark_read("marked"), progress);
}

static void each_commit_raises_the_mark_and_the_store_keeps_up(void **state)
{
    make_store("marked");
    struct database *db = open_store("marked");
    int64_t first = mark_read("marked");

    put(db, "job.update", ACTIVE_JOB(1));
    put(db, "job.update", ACTIVE_JOB(2));
    assert_marked(db, first + 2);
    put(db, "job.update", ACTIVE_JOB(3));
    database_undo(db);
    json_decref(run(db, "job.last", "[]")); /* which empties the inbox */
    assert_marked(db, first + 3);
    put(db, "job.update", ACTIVE_JOB(3));
    assert_marked(db, first + 4);
    database_close(db);

    AUTO(fd) int mark = mark_open("marked");
    mark_write(mark, first + 5);
    assert_refused_and_untouched("marked", "lost the last of its commits");
    mark_write(mark, first + 4);
    database_close(open_store("marked"));
}

static void statements_search_the_jobs_by_index(void **state)
{
    AUTO(buffer) struct buffer scans = {0};
    sqlite3 *sqlite;

    make_store("plans");
    assert_int_equal(sqlite3_open("plans", &sqlite), SQLITE_OK);
    for (size_t i = 0; i < schema_statement_count; i++) {
        const struct statement *statement = &schema_statements[i];
        AUTO(free) char *sql =
            xasprintf("EXPLAIN QUERY PLAN %s", statement->sql);
        sqlite3_stmt *plan;

        assert_int_equal(sqlite3_prepare_v2(sqlite, sql, -1, &plan, NULL),
                         SQLITE_OK);
        while (sqlite3_step(plan) == SQLITE_ROW)
            if (text_after((const char *)sqlite3_column_text(plan, 3),
                           "SCAN job"))
                buffer_printf(&scans, "%s ", statement->name);
        sqlite3_finalize(plan);
    }
    sqlite3_close(sqlite);
    /* The first stops at its limit, and the second must see every job. */
    assert_string_equal(buffer_string(&scans),
                        "job.latest document.purge document.purge ");
}

static void one_failed_statement_undoes_its_whole_transaction(void **state)
{
    struct database *db = open_store("undone");

    put(db, "job.put", ACTIVE_JOB(1));
    assert_not_made(run(db, "job.put", "[2]"), "NOT NULL");
    assert_not_made(run(db, "job.put", ACTIVE_JOB(3)), "NOT NULL");
    assert_refused(database_commit(db, &err), "NOT NULL");
    assert_json(run(db, "job.active", "[]"), "[]");

    put(db, "job.put", ACTIVE_JOB(4));
    assert_not_made(run(db, "job.burn", "[]"), "no statement 'job.burn'");
    assert_ok(database_commit(db, &err));
    assert_json(run(db, "job.last", "[]"), "[{'id':4}]");
    database_close(db);
}

static void only_one_instance_may_have_it_open(void **state)
{
    for (int durable = 0; durable <= 1; durable++) {
        for (int reopened = 0; reopened <= 1; reopened++) {
            const char *path = durable ? "durable" : "scratch";
            struct database *db = database_open(path, durable, &err);
            assert_made(db);
            assert_not_made(database_open(path, durable, &err),
                            "in use by another instance");
            database_close(db);
        }
    }
}

static void a_newer_format_is_refused_and_untouched(void **state)
{
    sqlite3 *sqlite;

    make_store("newer");
    assert_int_equal(sqlite3_open("newer", &sqlite), SQLITE_OK);
    assert_int_equal(
        sqlite3_exec(sqlite, "PRAGMA user_version = 999", NULL, NULL, NULL),
        SQLITE_OK);
    sqlite3_close(sqlite);
    assert_refused_and_untouched("newer", "format 999, from a newer Efflux");
}

static void another_kind_of_file_is_refused_and_untouched(void **state)
{
    write_text("notes", "These are somebody's notes, and they matter.\n");
    assert_refused_and_untouched("notes", "not a database");
    assert_not_made(database_open("missing/store", true, &err),
                    "missing/store");
}

static void a_file_that_was_cut_short_is_refused_and_untouched(void **state)
{
    make_store("short");
    assert_int_equal(truncate("short", 2 * PAGE_BYTES), 0);
    assert_refused_and_untouched("short", "malformed");
}

/* The pages after the first hold the documents and the jobs. */
static void wipe_jobs(const char *path)
{
    AUTO(fd) int fd = open(path, O_WRONLY);
    static const char zeros[4 * PAGE_BYTES];

    assert_int_equal(pwrite(fd, zeros, sizeof(zeros), PAGE_BYTES),
                     sizeof(zeros));
}

static void damage_in_a_small_file_is_found_at_once(void **state)
{
    make_store("small");
    wipe_jobs("small");
    assert_refused_and_untouched("small", "is damaged");
}

static void damage_in_a_large_file_fails_the_read_that_meets_it(void **state)
{
    AUTO(blob) struct blob *bulk = blob_create(NULL, 9 << 20);
    AUTO(json) json_t *row = parse("['large',1]");

    make_store("wiped");
    struct database *db = open_store("wiped");
    memset(bulk->data, 0, bulk->size);
    assert_json(database_run(db, "state.put", row, bulk, NULL, &err), "[]");
    assert_ok(database_commit(db, &err));
    database_close(db);
    wipe_jobs("wiped");

    db = open_store("wiped");
    assert_not_made(run(db, "job.last", "[]"), "wiped is damaged");
    database_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            what_was_committed_is_there_after_reopening_and_nothing_else),
        cmocka_unit_test(output_comes_back_byte_for_byte),
        cmocka_unit_test(pages_of_ended_jobs_skip_none_that_ended_together),
        cmocka_unit_test(state_keeps_any_value_and_is_read_by_prefix),
        cmocka_unit_test(the_tally_counts_each_ended_job_once),
        cmocka_unit_test(reads_see_the_latest_update_even_after_an_undo),
        cmocka_unit_test(each_commit_raises_the_mark_and_the_store_keeps_up),
        cmocka_unit_test(statements_search_the_jobs_by_index),
        cmocka_unit_test(one_failed_statement_undoes_its_whole_transaction),
        cmocka_unit_test(only_one_instance_may_have_it_open),
        cmocka_unit_test(a_newer_format_is_refused_and_untouched),
        cmocka_unit_test(another_kind_of_file_is_refused_and_untouched),
        cmocka_unit_test(a_file_that_was_cut_short_is_refused_and_untouched),
        cmocka_unit_test(damage_in_a_small_file_is_found_at_once),
        cmocka_unit_test(damage_in_a_large_file_fails_the_read_that_meets_it),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
