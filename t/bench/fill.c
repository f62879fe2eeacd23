/* fill - makes a statedir with a long history, in seconds.
 *
 * It runs one real job, and then copies that job's row under new ids.
 *
 * usage: fill DIR COUNT */
#include <sqlite3.h>

#include "common/base/alloc.h"
#include "measure.h"

#define COPY_SQL                                                               \
    "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;"                     \
    "WITH RECURSIVE copy (n) AS"                                               \
    "  (SELECT 1 UNION ALL SELECT n + 1 FROM copy LIMIT %ld)"                  \
    "INSERT INTO job (id, t_inactive, " ALIKE ")"                              \
    "  SELECT id + n, t_inactive + n / 1e6, " ALIKE " FROM job, copy"          \
    "  WHERE t_inactive NOT NULL;"                                             \
    "PRAGMA journal_mode = WAL"
#define ALIKE                                                                  \
    "spec, environment, log, R, spooled, userid, name, queue, result, place"

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    sqlite3 *db;

    if (count < 1)
        give_up("fill", "it needs a new folder, and a number of jobs");
    AUTO(free) char *option = xasprintf("-Sstatedir=%s", argv[1]);
    AUTO(free) char *path = xasprintf("%s/store.sqlite", argv[1]);
    AUTO(free) char *sql = xasprintf(COPY_SQL, count - 1);

    /* The listing moves the job out of the inbox, and the put commits that. */
    run_once(ARGV("flux", "start", option,
                  "flux run /bin/true && flux jobs -a && flux kvs put a=1"));
    if (sqlite3_open(path, &db) != SQLITE_OK ||
        sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        give_up(path, sqlite3_errmsg(db));
    if (sqlite3_changes(db) != count - 1)
        give_up(path, "it has no finished job to copy");
    sqlite3_close(db);
    run_once(ARGV("sync", path)); /* so that no row waits for it */
    return EXIT_SUCCESS;
}
