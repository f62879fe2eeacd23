/* oom.c - -o oom.adjust=N sets the tasks' oom_score_adj.
 *
 * The shell takes the value while it starts them, so that they and all of their
 * children have it from the first. */
#include "common/base/text.h"
#include "shell/plugin.h"

struct oom {
    char earlier[16]; /* the shell's own, while it has the tasks' */
};

static int open_score(void)
{
    return open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
}

static int adjust(const struct hook_call *call, struct error *err)
{
    struct oom *oom = call->state;
    AUTO(free) char *text = shell_option(call->shell, "oom.adjust");
    int64_t value;

    if (!text)
        return 0;
    if (text_to_int(text, -1000, 1000, &value, err) < 0)
        return fail(err, "oom.adjust: %s", err->text);
    /* With privilege, any write also moves the least that may be set later. */
    call->shell->tainted = true;
    AUTO(fd) int fd = open_score();
    if (fd < 0 || read(fd, oom->earlier, sizeof(oom->earlier) - 1) < 0 ||
        dprintf(fd, "%d", (int)value) < 0)
        return fail(err, "cannot set oom.adjust=%s on %s: %m%s", text,
                    call->shell->here->host,
                    errno == EACCES ? " (lowering it takes privilege)" : "");
    return 0;
}

static int restore(const struct hook_call *call, struct error *err)
{
    const struct oom *oom = call->state;

    if (*oom->earlier) {
        AUTO(fd) int fd = open_score();
        dprintf(fd, "%s", oom->earlier);
    }
    return 0;
}

const struct plugin oom_plugin = {
    .state_size = sizeof(struct oom),
    .hooks = {[STAGE_POST_INIT] = adjust, [STAGE_START] = restore},
};
