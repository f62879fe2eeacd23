#include "shell/plugins/cause.h"

#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "shell/script.h"

int64_t cause_count_oom_kills(void)
{
    AUTO(file) FILE *file = fopen("/proc/vmstat", "re");
    char line[128];

    while (file && fgets(line, sizeof(line), file)) {
        const char *count = text_after(line, "oom_kill ");
        if (count)
            return strtoll(count, NULL, 10);
    }
    return -1;
}

static char *name_limit(const struct shell *shell, int resource,
                        const char *name, const char *unit)
{
    struct rlimit limit = {RLIM_INFINITY};

    getrlimit(resource, &limit);
    for (size_t i = 0; i < shell->limits.count; i++)
        if (shell->limits.items[i].resource == resource)
            limit = shell->limits.items[i].value;
    if (limit.rlim_cur == RLIM_INFINITY)
        return NULL;
    return xasprintf("the limit %s is %llu %s%s (see --rlimit)", name,
                     (unsigned long long)limit.rlim_cur, unit,
                     plural((int64_t)limit.rlim_cur));
}

/* The kernel tells nobody whom it has killed, only how many. */
static char *suspect_memory(const struct task *task, int64_t oom_kills)
{
    if (oom_kills < 0 || cause_count_oom_kills() <= oom_kills)
        return NULL;
    return xasprintf("it probably ran out of memory, since the kernel's OOM "
                     "killer has struck here (its peak was %.0f MiB)",
                     (double)task->max_rss / (1 << 20));
}

/* A wrapper script passes on its child's signal as a status above 128. */
char *cause_find(const struct task *task, int64_t oom_kills)
{
    switch (process_exit_code(task->wait_status) - 128) {
    case SIGXCPU:
        return name_limit(task->shell, RLIMIT_CPU, "cpu", "second");
    case SIGXFSZ:
        return name_limit(task->shell, RLIMIT_FSIZE, "fsize", "byte");
    case SIGKILL:
        return suspect_memory(task, oom_kills);
    default:
        break;
    }
    const char *flaw = WIFEXITED(task->wait_status) && task->wait_status != 0
                           ? script_find_flaw(task)
                           : NULL;
    return flaw ? xasprintf("%s: %s", task->argv[0], flaw) : NULL;
}
