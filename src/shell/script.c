#include "shell/script.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

#define BOM "\xef\xbb\xbf"

/* As much as the kernel looks at.  Empty if it cannot be read. */
struct first_line {
    char text[256];
};

static struct first_line read_first_line(const struct task *task)
{
    const struct env *env =
        task->env.vars.count ? &task->env : &task->shell->invocation.env;
    AUTO(fd) int cwd = open(task->cwd ?: ".", O_PATH | O_CLOEXEC);
    AUTO(free) char *file = process_find(task->argv[0], env, cwd);
    const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
    AUTO(fd) int fd = file ? openat(cwd, file, flags) : -1;
    struct first_line line = {0};

    if (pread(fd, line.text, sizeof(line.text) - 1, 0) > 0)
        line.text[strcspn(line.text, "\n")] = '\0';
    return line;
}

static const char *find_flaw(const char *line)
{
    if (text_after(line, BOM "#!"))
        return "it starts with a byte order mark, which hides its #! line "
               "(save it as UTF-8 without BOM, or run dos2unix on it)";
    if (text_after(line, "#!") && line[strlen(line) - 1] == '\r')
        return "it has CRLF line ends, which spoil its #! line (run dos2unix "
               "on it)";
    return NULL;
}

void script_explain_failure(const struct task *task, struct error *err)
{
    if (err->code != ENOENT)
        return;
    struct first_line line = read_first_line(task);
    const char *flaw = find_flaw(line.text);
    AUTO(strv) struct strv words = {0};

    if (text_after(line.text, "#!"))
        strv_split(&words, line.text + strlen("#!"), " \t");
    if (flaw) {
        error_set(err, ENOENT, "%s: %s", task->argv[0], flaw);
    } else if (words.count > 0) {
        AUTO(free) char *interpreter = text_printable(words.items[0]);
        error_set(err, ENOENT, "%s: its interpreter is missing: %s",
                  task->argv[0], interpreter);
    } else if (*line.text) {
        error_set(err, ENOENT,
                  "%s: its loader is missing (was it built for another "
                  "system?)",
                  task->argv[0]);
    }
}

const char *script_find_flaw(const struct task *task)
{
    struct first_line line = read_first_line(task);
    return find_flaw(line.text);
}
