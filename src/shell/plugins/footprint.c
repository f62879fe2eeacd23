#include "shell/plugins/footprint.h"

#include <glob.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/idset.h"

int footprint_check(struct error *err)
{
    const char *path = "/proc/thread-self/children";
    return access(path, R_OK) < 0 ? fail(err, "%s: %m", path) : 0;
}

/* Each thread has children of its own. */
static void add_children(pid_t pid, struct idset *found)
{
    AUTO(free) char *pattern = xasprintf("/proc/%d/task/*", pid);
    AUTO(free) char *word = NULL;
    glob_t threads = {0};
    size_t size = 0;

    glob(pattern, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        AUTO(free) char *path = xasprintf("%s/children", threads.gl_pathv[i]);
        AUTO(file) FILE *file = fopen(path, "re");
        while (file && getdelim(&word, &size, ' ', file) > 0)
            idset_add(found, (int)strtol(word, NULL, 10));
    }
    globfree(&threads);
}

static void find_descendants(struct idset *all)
{
    AUTO(idset) struct idset left = {0};

    add_children(getpid(), &left);
    for (int pid; (pid = idset_next(&left, IDSET_NONE)) != IDSET_NONE;) {
        idset_remove(&left, pid);
        if (!idset_has(all, pid))
            add_children(pid, &left);
        idset_add(all, pid);
    }
}

/* Three lines of a file of a process, in kB, whose sum is what it uses. */
struct source {
    const char *name, *keys[3];
};

static const struct source rough = {"status",
                                    {"RssAnon:", "RssShmem:", "VmSwap:"}},
                           exact = {"smaps_rollup",
                                    {"Pss_Anon:", "Pss_Shmem:", "SwapPss:"}};

/* -1 if the file does not have them all. */
static int64_t read_sum(pid_t pid, const struct source *source)
{
    AUTO(free) char *path = xasprintf("/proc/%d/%s", pid, source->name);
    AUTO(file) FILE *file = fopen(path, "re");
    size_t seen = 0;
    int64_t kb = 0;
    char line[256];

    while (file && fgets(line, sizeof(line), file)) {
        for (size_t i = 0; i < ARRAY_SIZE(source->keys); i++) {
            const char *value = text_after(line, source->keys[i]);
            kb += value ? strtoll(value, NULL, 10) : 0;
            seen += value != NULL;
        }
    }
    return seen == ARRAY_SIZE(source->keys) ? kb << 10 : -1;
}

/* The exact file is closed to us if the process is set-uid, for one. */
static int64_t add_up(const struct idset *pids, bool exactly)
{
    int64_t sum = 0;

    IDSET_FOREACH (pid, pids) {
        int64_t bytes = exactly ? read_sum(pid, &exact) : -1;
        if (bytes < 0)
            bytes = read_sum(pid, &rough);
        sum += bytes > 0 ? bytes : 0;
    }
    return sum;
}

int64_t footprint_measure(int64_t limit)
{
    AUTO(idset) struct idset pids = {0};

    find_descendants(&pids);
    int64_t bytes = add_up(&pids, false);
    return bytes > limit ? add_up(&pids, true) : bytes;
}
