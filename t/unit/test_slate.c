/* The slate, through the clerk that keeps it.  Each test has its own folder. */
#include "check.h"
#include "scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "modules/store/clerk.h"

#define BYTES "\n\0\xff"

static int failing_syncs;

/* These stand in for the C library's, in SQLite too. */
int fdatasync(int fd)
{
    if (failing_syncs == 0)
        return 0;
    failing_syncs--;
    errno = EIO;
    return -1;
}

int fsync(int fd)
{
    return fdatasync(fd);
}

/* Returns how many there were.  All must have gone well. */
static int finish(struct work *list)
{
    struct work *work, *next;
    int count = 0;

    DL_FOREACH_SAFE(list, work, next)
    {
        assert_null(work->failure);
        work_destroy(work);
        count++;
    }
    return count;
}

/* The list of a write of the value, and of a flush if it is for the slate. */
static struct work *write_value(int value, bool slate)
{
    struct work *list = NULL;
    struct work *put =
        work_create_write("state.put", xpack("[s i]", "key", value),
                          blob_create(BYTES, sizeof(BYTES)));

    put->slate = slate;
    DL_APPEND(list, put);
    if (slate) {
        struct work *flush = xmalloc(sizeof(*flush));
        *flush = (struct work){WORK_FLUSH, .keep = true};
        DL_APPEND(list, flush);
    }
    return list;
}

/* Gives the rows, which the caller owns, and perhaps the bytes. */
static json_t *ask(struct clerk *clerk, const char *statement,
                   struct blob **bytes)
{
    struct work *get = work_create_write(statement, xpack("[s]", "key"), NULL);
    struct work *list = NULL;

    get->keep = false;
    DL_APPEND(list, get);
    list = clerk_do(clerk, list);
    json_t *rows = json_incref(get->rows);
    if (bytes)
        *bytes = blob_ref(get->bytes);
    finish(list);
    return rows;
}

static void assert_value(struct clerk *clerk, int expected)
{
    AUTO(json) json_t *rows = ask(clerk, "state.get", NULL);
    AUTO(blob) struct blob *bytes = NULL;

    assert_int_equal(json_integer_at(json_array_get(rows, 0), "value"),
                     expected);
    json_decref(ask(clerk, "state.bytes", &bytes));
    assert_int_equal(blob_size(bytes), sizeof(BYTES));
    assert_memory_equal(bytes->data, BYTES, sizeof(BYTES));
}

/* With 1 committed. */
static struct clerk *create(const char *dir)
{
    assert_int_equal(mkdir(dir, 0700), 0);
    struct clerk *clerk = clerk_create(dir, true, &err);

    assert_made(clerk);
    finish(clerk_do(clerk, write_value(1, false)));
    return clerk;
}

static void slate_2_and_3(struct clerk *clerk)
{
    clerk_do(clerk, write_value(2, true));
    clerk_do(clerk, write_value(3, true));
}

/* Leaves the folder of a process that was killed after those deeds. */
static void die_after(const char *dir, void (*deeds)(struct clerk *clerk))
{
    pid_t pid = fork();
    int status;

    if (pid == 0) {
        deeds(create(dir));
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, SIGKILL);
}

static void assert_reopens_with(const char *dir, int expected)
{
    struct clerk *clerk = clerk_create(dir, true, &err);

    assert_made(clerk);
    assert_value(clerk, expected);
    clerk_destroy(clerk);
}

static void only_the_flush_is_answered_before_the_next_commit(void **state)
{
    struct clerk *clerk = create("answers");

    assert_int_equal(finish(clerk_do(clerk, write_value(2, true))), 1);
    assert_int_equal(finish(clerk_do(clerk, write_value(3, true))), 1);
    assert_int_equal(finish(clerk_do(clerk, write_value(4, false))), 3);
    assert_value(clerk, 4);
    clerk_destroy(clerk);
}

static void a_read_sees_what_is_on_it(void **state)
{
    struct clerk *clerk = create("read");

    finish(clerk_do(clerk, write_value(2, true)));
    assert_value(clerk, 2);
    clerk_destroy(clerk);
}

static void a_clean_end_commits_it(void **state)
{
    struct clerk *clerk = create("clean");

    finish(clerk_do(clerk, write_value(2, true)));
    assert_int_equal(finish(clerk_finish(clerk)), 1);
    clerk_destroy(clerk);
    assert_int_equal(unlink("clean/store.sqlite-slate"), 0);
    assert_reopens_with("clean", 2);
}

static void it_outlasts_its_process(void **state)
{
    die_after("killed", slate_2_and_3);
    assert_reopens_with("killed", 3);
}

/* As after a death between a commit and the wipe. */
static void what_was_committed_is_not_done_again(void **state)
{
    die_after("stale", slate_2_and_3);
    AUTO(fd) int fd = open("stale/store.sqlite-slate", O_RDWR);
    char text[1024];
    ssize_t size = read(fd, text, sizeof(text));
    struct clerk *clerk = clerk_create("stale", true, &err);

    finish(clerk_do(clerk, write_value(4, false)));
    clerk_destroy(clerk);
    assert_int_equal(pwrite(fd, text, size, 0), size);
    assert_reopens_with("stale", 4);
}

static void have_2_refused_and_slate_3(struct clerk *clerk)
{
    struct work *refused = write_value(2, false);

    refused->keep = false;
    failing_syncs = 1;
    if (!clerk_do(clerk, refused)->failure)
        _exit(EXIT_FAILURE);
    clerk_do(clerk, write_value(3, true));
}

/* A commit whose sync has failed may yet be found in the log. */
static void a_refused_commit_does_not_hide_what_follows(void **state)
{
    die_after("refused", have_2_refused_and_slate_3);
    assert_reopens_with("refused", 3);
}

static void on_a_full_disk_a_flush_waits_for_the_commit(void **state)
{
    struct clerk *clerk = create("full");
    struct rlimit usual;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max});
    struct work *answered = clerk_do(clerk, write_value(2, true));
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_null(answered);
    assert_non_null(clerk_trouble(clerk));
    assert_int_equal(finish(clerk_finish(clerk)), 2);
    clerk_destroy(clerk);
    assert_reopens_with("full", 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_flush_is_answered_before_the_next_commit),
        cmocka_unit_test(a_read_sees_what_is_on_it),
        cmocka_unit_test(a_clean_end_commits_it),
        cmocka_unit_test(it_outlasts_its_process),
        cmocka_unit_test(what_was_committed_is_not_done_again),
        cmocka_unit_test(a_refused_commit_does_not_hide_what_follows),
        cmocka_unit_test(on_a_full_disk_a_flush_waits_for_the_commit),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
