/* describe.c - gets a graph from the helper program that links hwloc. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/base/buffer.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/topology/graph.h"

json_t *graph_describe(const char *source, struct error *err)
{
    AUTO(free) char *helper = install_path(INSTALL_TOPOLOGY);
    AUTO(fd) int answer = memfd_create("topology", MFD_CLOEXEC);
    AUTO(buffer) struct buffer text = {0};
    AUTO(env) struct env env = {0};
    int status;

    if (answer < 0)
        return fail_null(err, "cannot run %s: %m", helper);
    env_load(&env);
    pid_t pid = process_spawn(
        &(struct spawn){.argv = (char *[]){helper, (char *)source, NULL},
                        .env = &env,
                        .stdio = {[STDOUT_FILENO] = answer}},
        err);
    if (pid < 0)
        return NULL;
    if (waitpid(pid, &status, 0) < 0 || !WIFEXITED(status))
        return fail_null(err, "hwloc could not finish reading %s",
                         source ? source : "this node");
    lseek(answer, 0, SEEK_SET);
    while (buffer_read(&text, answer, BUFSIZ) > 0)
        continue;
    json_t *json =
        status == 0 ? json_loads(buffer_string(&text), 0, NULL) : NULL;
    return json ? json : fail_null(err, "%s", buffer_string(&text));
}
