/* describe.c - gets a graph from the helper program that links hwloc. */
#include <sys/wait.h>

#include "common/base/buffer.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/topology/graph.h"

json_t *graph_describe(const char *source, struct error *err)
{
    AUTO(free) char *helper = install_path(INSTALL_TOPOLOGY);
    AUTO(buffer) struct buffer text = {0};
    char *argv[] = {helper, (char *)source, NULL};
    int status = process_capture((struct spawn){argv}, &text, err);

    if (status < 0)
        return NULL;
    if (!WIFEXITED(status))
        return fail_null(err, "hwloc could not finish reading %s",
                         source ? source : "this node");
    json_t *json =
        status == 0 ? json_loads(buffer_string(&text), 0, NULL) : NULL;
    return json ? json : fail_null(err, "%s", buffer_string(&text));
}
