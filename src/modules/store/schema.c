/* A document is a jobspec without its environment, or an environment, under the
 * hash of its text.
 *
 * A job is active until it has a t_inactive.  Its output is either here, if
 * short, or the first `spooled` bytes of its spool file.  An inactive job also
 * has the columns that listings search by, each with an index in order of
 * ending.  Its `place` is "RANKS HOSTS", where RANKS are ranges in any order.
 *
 * A job's row is in seven indexes, which is too much to sync before each start,
 * and cheaper to update for many.  So after its submission a job's versions are
 * only appended to the inbox, and moved from there in bulk, or as soon as
 * anything would look for them.
 *
 * The tally counts inactive jobs, and triggers keep it true.
 *
 * A bequest is a page of the jobs of a finished child instance, or of one below
 * that (jobs/bequest.c).  It goes when the child's own job is purged.
 *
 * A submit key names one job, or one for each copy of an ensemble; cc is -1 for
 * a lone job.  It goes when its job is purged (jobs/keyed.c).
 *
 * The shortlist is at most one row (jobs/shortlist.h).  It has the kernel's
 * boot id for as long as the slate can be trusted to say which of its jobs
 * began, and the progress just before its commit.
 *
 * The count of commits, with the inbox's rows, is the progress (mark.h).
 *
 * The state is what other modules keep, each under its own prefix.  The job id
 * clock is the highest id that there is, or that a purge has noted there.
 * A value may have bytes beside it, which are read only when asked for. */
#include "modules/store/schema.h"

#include "common/base/auto.h"

// clang-format off

/* Format 2 is defined by this. */
#define PLACE_OF(R)                                                            \
    "(SELECT group_concat(value ->> 'rank')"                                   \
    "   FROM json_each(" R ", '$.execution.R_lite')) || ' ' ||"                \
    "(SELECT group_concat(value)"                                              \
    "   FROM json_each(" R ", '$.execution.nodelist'))"

const char *const schema_migrations[] = {
    "CREATE TABLE document ("
    "  hash TEXT PRIMARY KEY, body " JSON_COLUMN " NOT NULL);"
    "CREATE TABLE job ("
    "  id INTEGER PRIMARY KEY, spec TEXT NOT NULL, environment TEXT,"
    "  cc INTEGER, log " JSON_COLUMN " NOT NULL, R " JSON_COLUMN ","
    "  t_inactive REAL, spooled INTEGER NOT NULL, output BLOB);"
    "CREATE INDEX job_by_end ON job (t_inactive);",

    "CREATE TABLE state ("
    "  key TEXT PRIMARY KEY, value " JSON_COLUMN " NOT NULL);"
    "CREATE TABLE tally ("
    "  queue TEXT, result INTEGER, count INTEGER NOT NULL,"
    "  PRIMARY KEY (queue, result)) WITHOUT ROWID;"
    "ALTER TABLE job ADD userid INTEGER;"
    "ALTER TABLE job ADD name TEXT;"
    "ALTER TABLE job ADD queue TEXT;"
    "ALTER TABLE job ADD result INTEGER;"
    "ALTER TABLE job ADD place TEXT;"
    /* What jobspec_name and history_result made of a job of format 1. */
    "UPDATE job SET"
    "  userid = log ->> '$[0][3].userid',"
    "  queue = body ->> '$.attributes.system.queue',"
    "  name = coalesce(body ->> '$.attributes.system.job.name',"
    "    replace(substr(path, length(rtrim(path, replace(path, '/', ''))) + 1),"
    "            '{cc}', coalesce(cc, '{cc}'))),"
    "  result = coalesce("
    "    (SELECT CASE value ->> '$[3].type' WHEN 'cancel' THEN 4"
    "                                       WHEN 'timeout' THEN 8 ELSE 2 END"
    "       FROM json_each(log) WHERE value ->> 1 = 'fatal'),"
    "    (SELECT 2 FROM json_each(log)"
    "       WHERE value ->> 1 = 'finish' AND value ->> '$[3].status'), 1),"
    "  place = " PLACE_OF("R")
    "  FROM (SELECT hash, body, coalesce(body ->> '$.tasks[0].command[0]',"
    "                                    body ->> '$.tasks[0].command') AS path"
    "          FROM document)"
    "  WHERE hash = spec AND t_inactive NOT NULL;"
    "INSERT INTO tally SELECT coalesce(queue, ''), result, count(*) FROM job"
    "  WHERE result NOT NULL GROUP BY 1, 2;"
    "CREATE TRIGGER count_in AFTER INSERT ON job"
    "  WHEN new.result NOT NULL BEGIN"
    "  INSERT INTO tally VALUES (coalesce(new.queue, ''), new.result, 1)"
    "    ON CONFLICT DO UPDATE SET count = count + 1; END;"
    "CREATE TABLE bequest ("
    "  job INTEGER, path TEXT, page INTEGER, text BLOB NOT NULL,"
    "  PRIMARY KEY (job, path, page));"
    "CREATE TRIGGER count_out AFTER DELETE ON job"
    "  WHEN old.result NOT NULL BEGIN"
    "  DELETE FROM bequest WHERE job = old.id;"
    "  UPDATE tally SET count = count - 1"
    "    WHERE queue = coalesce(old.queue, '') AND result = old.result; END;"
    "CREATE INDEX job_by_userid ON job (userid, t_inactive)"
    "  WHERE userid NOT NULL;"
    "CREATE INDEX job_by_name ON job (name, t_inactive) WHERE name NOT NULL;"
    "CREATE INDEX job_by_queue ON job (queue, t_inactive) WHERE queue NOT NULL;"
    "CREATE INDEX job_by_result ON job (result, t_inactive)"
    "  WHERE result NOT NULL;"
    "CREATE INDEX job_by_place ON job (place, t_inactive)"
    "  WHERE place NOT NULL;",

    "CREATE TABLE submit_key ("
    "  job INTEGER PRIMARY KEY, name TEXT NOT NULL, cc INTEGER NOT NULL,"
    "  digest TEXT NOT NULL, UNIQUE (name, cc));"
    "DROP TRIGGER count_out;"
    "CREATE TRIGGER count_out AFTER DELETE ON job"
    "  WHEN old.result NOT NULL BEGIN"
    "  DELETE FROM bequest WHERE job = old.id;"
    "  DELETE FROM submit_key WHERE job = old.id;"
    "  UPDATE tally SET count = count - 1"
    "    WHERE queue = coalesce(old.queue, '') AND result = old.result; END;"
    "CREATE TABLE commits (count INTEGER NOT NULL);"
    "INSERT INTO commits VALUES (1);"
    "ALTER TABLE state ADD bytes BLOB;",

    "CREATE TABLE inbox (id, spec, environment, cc, log, R, t_inactive,"
    "  spooled, userid, name, queue, result, output);",

    "CREATE TABLE shortlist ("
    "  boot TEXT, ids " JSON_COLUMN " NOT NULL, progress INTEGER NOT NULL);",
};

#define JOB_COLUMNS                                                            \
    "id, spec, environment, cc, log, R, t_inactive, spooled, userid, name,"    \
    "  queue, result, output"

#define AMONG(column, list) column " IN (SELECT value FROM json_each(" list "))"
#define MAYBE_AMONG(column, list)                                              \
    " AND (" list " IS NULL OR " AMONG("+" column, list) ")"

/* Up to ?4 jobs that ended before the time ?1 and the id ?2, and after the time
 * ?3.  Each of ?5 to ?9 is null, or an array of what a column may hold.
 * The jobspec stays text, since most rows share it with the one before. */
#define PAGE(index, condition)                                                 \
    "SELECT id, cc, log, R, t_inactive, '' || body AS spec_text"               \
    "  FROM job JOIN document ON hash = spec WHERE id IN ("                    \
    "    SELECT id FROM job INDEXED BY " index " WHERE " condition             \
    "      AND t_inactive <= ?1 AND t_inactive > ?3"                           \
    "      AND (t_inactive < ?1 OR id < ?2)"                                   \
    MAYBE_AMONG("name", "?5") MAYBE_AMONG("place", "?6")                       \
    MAYBE_AMONG("queue", "?7") MAYBE_AMONG("result", "?8")                     \
    MAYBE_AMONG("userid", "?9")                                                \
    "    ORDER BY t_inactive DESC, id DESC LIMIT ?4)"                          \
    "  ORDER BY t_inactive DESC, id DESC"
#define PAGE_BY(column, list)                                                  \
    {"job.page-by-" column, PAGE("job_by_" column, AMONG(column, list))}

#define LAST_ID                                                                \
    "(SELECT max(id) FROM (SELECT max(id) AS id FROM job UNION ALL"            \
    "  SELECT CAST(value AS INTEGER) FROM state WHERE key = 'store.last-id'))"

/* The first ?3 to end, of those that ended before the time ?1 or that are not
 * among the last ?2; or else the one whose id is ?4. */
#define PURGEABLE                                                              \
    " FROM job WHERE t_inactive NOT NULL AND id IN ("                          \
    "  SELECT ?4 UNION ALL"                                                    \
    "  SELECT * FROM (SELECT id FROM job WHERE t_inactive < ?1"                \
    "    ORDER BY t_inactive, id LIMIT ?3) UNION ALL"                          \
    "  SELECT * FROM (SELECT id FROM job WHERE t_inactive NOT NULL"            \
    "    ORDER BY t_inactive, id"                                              \
    "    LIMIT max(0, min(?3, (SELECT total(count) FROM tally) - ?2))))"

const struct statement schema_statements[] = {
    {"job.put",
     "INSERT OR REPLACE INTO job (" JOB_COLUMNS ", place)"
     "  VALUES (?,?,?,?,?,?,?,?,?,?,?,?, :bulk,"
     "    CASE WHEN ?7 NOT NULL THEN " PLACE_OF("?6") " END)", INBOX_IGNORES},
    {"job.update",
     "INSERT INTO inbox VALUES (?,?,?,?,?,?,?,?,?,?,?,?, :bulk)", INBOX_ADDS},
    {"job.get",
     "SELECT id, cc, log, R, spooled, output, s.body AS spec_body,"
     "  e.body AS environment_body"
     "  FROM job JOIN document AS s ON s.hash = job.spec"
     "  LEFT JOIN document AS e ON e.hash = job.environment WHERE id = ?"},
    {"job.get-log", "SELECT id, log FROM job WHERE id = ?"},
    {"job.page", PAGE("job_by_end", "true")},
    PAGE_BY("name", "?5"),
    PAGE_BY("place", "?6"),
    PAGE_BY("queue", "?7"),
    PAGE_BY("result", "?8"),
    PAGE_BY("userid", "?9"),
    /* One step through the index for each place, not for each job. */
    {"job.places",
     "WITH RECURSIVE seen (name) AS (SELECT '' UNION ALL"
     "  SELECT (SELECT min(place) FROM job WHERE place > seen.name)"
     "    FROM seen WHERE name NOT NULL)"
     "SELECT name AS place FROM seen WHERE name > ''"},
    {"job.tally", "SELECT queue, result, count FROM tally"},
    {"job.last", "SELECT " LAST_ID " AS id"},
    {"job.latest", "SELECT id FROM job ORDER BY id DESC LIMIT ?"},
    {"job.active",
     "SELECT id, spec, environment, cc, log, R FROM job"
     "  WHERE t_inactive IS NULL ORDER BY id"},
    {"job.keep-clock",
     "INSERT OR REPLACE INTO state (key, value)"
     "  VALUES ('store.last-id', coalesce(" LAST_ID ", 0))"},
    {"job.purgeable", "SELECT count(*) AS count" PURGEABLE},
    {"job.purge", "DELETE" PURGEABLE " RETURNING id, queue, spooled"},

    {"key.put", "INSERT OR REPLACE INTO submit_key VALUES (?,?,?,?)",
     INBOX_IGNORES},
    {"key.get",
     "SELECT cc, job, digest FROM submit_key"
     "  WHERE name = ? AND cc BETWEEN ? AND ? ORDER BY cc",
     INBOX_IGNORES},

    {"bequest.put", "INSERT OR REPLACE INTO bequest VALUES (?,?,?,:bulk)"},
    {"bequest.get", "SELECT text FROM bequest WHERE (job, path, page) = (?,?,?)"},
    {"bequest.next",
     "SELECT job, path, page, text FROM bequest"
     "  WHERE (job, path, page) > (?,?,?) ORDER BY job, path, page LIMIT 1"},
    {"bequest.forget", "DELETE FROM bequest WHERE job = ?"},

    {"document.put", "INSERT OR IGNORE INTO document VALUES (?,?)",
     INBOX_IGNORES},
    {"document.active",
     "SELECT hash, body FROM document WHERE hash IN ("
     "  SELECT spec FROM job WHERE t_inactive IS NULL UNION"
     "  SELECT environment FROM job WHERE t_inactive IS NULL)"},
    {"document.purge",
     "DELETE FROM document WHERE hash NOT IN (SELECT spec FROM job UNION"
     "  SELECT environment FROM job WHERE environment NOT NULL)"},

    {"state.put", "INSERT OR REPLACE INTO state VALUES (?, :json, :bulk)",
     INBOX_IGNORES},
    {"state.bytes", "SELECT bytes FROM state WHERE key = ?"},
    {"state.delete", "DELETE FROM state WHERE key = ?",
     INBOX_IGNORES},
    /* No UTF-8 has the byte FF, so that ends all the keys with a prefix. */
    {"state.get",
     "SELECT key, value FROM state"
     "  WHERE key >= ?1 AND key < ?1 || x'ff' ORDER BY key"},

    {"shortlist.put",
     "INSERT OR REPLACE INTO shortlist (rowid, boot, ids, progress)"
     "  VALUES (1, ?, ?, :progress)", INBOX_IGNORES},
    {"shortlist.get", "SELECT boot, ids FROM shortlist", INBOX_IGNORES},
    {"shortlist.doubt", "UPDATE shortlist SET boot = NULL WHERE progress > ?",
     INBOX_IGNORES},
    {"shortlist.clear", "DELETE FROM shortlist", INBOX_IGNORES},

    {"inbox.move",
     "INSERT OR REPLACE INTO job (" JOB_COLUMNS ", place)"
     "  SELECT *, CASE WHEN t_inactive NOT NULL THEN " PLACE_OF("R") " END"
     "  FROM inbox WHERE rowid IN (SELECT max(rowid) FROM inbox GROUP BY id)"},
    {"inbox.count",
     "UPDATE commits SET count = count + (SELECT count(*) FROM inbox)"},
    {"inbox.clear", "DELETE FROM inbox"},

    {"begin", "BEGIN"},
    {"commit.count", "UPDATE commits SET count = count + 1"},
    {"commit", "COMMIT"},
};

// clang-format on

const size_t schema_format = ARRAY_SIZE(schema_migrations);
const size_t schema_statement_count = ARRAY_SIZE(schema_statements);
