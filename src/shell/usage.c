#include "shell/usage.h"

#include <fcntl.h>
#include <malloc.h>

#include "common/base/clock.h"

struct exec_result usage_to_result(const struct rusage *usage)
{
    return (struct exec_result){.max_rss = usage->ru_maxrss * 1024LL,
                                .cpu_time = timeval_seconds(usage->ru_utime) +
                                            timeval_seconds(usage->ru_stime)};
}

static long own_peak_kb(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

void usage_forget_own_peak(void)
{
    enum { LEAN_KB = 3 << 10, SLACK_KB = 512 };
    static const char reset_peak[] = "5"; /* see proc_pid_clear_refs(5) */
    static long settled_kb = LEAN_KB;

    if (own_peak_kb() <= settled_kb + SLACK_KB)
        return;
    malloc_trim(0);
    AUTO(fd) int fd = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (write(fd, reset_peak, 1) == 1)
        settled_kb = own_peak_kb();
}
