#include "cmd/job/job.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"

static char *read_slice(const char *text)
{
    int64_t count;

    if (*text == '[')
        return xstrdup(text);
    if (text_to_int(text, -INT32_MAX, INT32_MAX, &count, NULL) < 0)
        die("'%s' is neither a number nor a slice such as [0:4]", text);
    return xasprintf("[:%d]", (int)count);
}

static int run(struct cli *cli)
{
    struct error err;
    json_t *ids, *id;
    size_t index;

    cli_next(cli);
    cli_expect(cli, 0, 1);
    AUTO(free) char *slice = read_slice(cli->argc ? cli->argv[0] : "1");
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "job-manager.history.get",
                 xpack("{s:o}", "slice", json_text(slice)));
    check(msg_unpack(response, &err, "{s:o}", "jobs", &ids), &err);
    if (json_array_size(ids) == 0)
        die("job history is empty%s", cli->argc ? " there" : "");
    json_array_foreach (ids, index, id)
        puts(JOBID(json_integer_value(id)));
    return 0;
}

const struct command job_last_command = {
    "last", "[N | SLICE]", "Print the ids of the latest jobs", .run = run};
