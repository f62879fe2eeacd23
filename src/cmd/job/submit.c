#include <sys/mman.h>
#include <sys/wait.h>

#include "cmd/job/job.h"
#include "cmd/support/draft.h"
#include "cmd/support/userfile.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/format/jobid.h"

/* Returns the JSON text, or NULL with the helper's reason. */
static char *convert_yaml(const char *yaml, struct error *err)
{
    AUTO(free) char *helper = install_path(INSTALL_YAML);
    AUTO(fd) int in = memfd_create("yaml", MFD_CLOEXEC);
    AUTO(buffer) struct buffer text = {0};
    char *argv[] = {helper, NULL};

    if (in < 0 || pwrite(in, yaml, strlen(yaml), 0) != (ssize_t)strlen(yaml))
        die("cannot pass the jobspec to %s: %m", helper);
    int status =
        process_capture((struct spawn){argv, .stdio = {in}}, &text, err);
    check(status, err);
    if (!WIFEXITED(status))
        die("%s did not finish", helper);
    return status == 0 ? buffer_finish(&text)
                       : fail_null(err, "%s", buffer_string(&text));
}

static char *read_jobspec(const char *path)
{
    struct error err;
    AUTO(free) char *text = userfile_read_text(path, &err);

    if (!text)
        die("%s", err.text);
    AUTO(json) json_t *json = json_loads(text, 0, NULL);
    char *result = json ? STEAL(text) : convert_yaml(text, &err);
    if (!result)
        die("%s is not a jobspec in JSON or YAML: %s", userfile_name(path),
            err.text);
    return result;
}

/* RFC 39, with the mechanism "none": the socket proves who we are. */
static char *sign(const char *jobspec)
{
    char header[64];
    int size = snprintf(header, sizeof(header),
                        "version%ci1%cmechanism%csnone%cuserid%ci%u", 0, 0, 0,
                        0, 0, getuid());
    AUTO(free) char *first = text_to_base64(header, size + 1);
    AUTO(free) char *second = text_to_base64(jobspec, strlen(jobspec));

    return xasprintf("%s.%s.none", first, second);
}

static int run(struct cli *cli)
{
    AUTO(draft) struct draft draft = {0};
    struct error err;
    json_int_t id;

    draft_init(&draft, 0);
    for (int key; (key = cli_next(cli));)
        if (draft_apply(&draft, key == 'u' ? FLAG_URGENCY : FLAG_FLAGS,
                        cli->value, &err) < 0)
            die("--%s: %s", cli->flag->name, err.text);
    cli_expect(cli, 0, 1);

    AUTO(free) char *jobspec = read_jobspec(cli->argc ? cli->argv[0] : "-");
    AUTO(free) char *signed_text = sign(jobspec);
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "job-ingest.submit",
                 xpack("{s:s s:i s:i}", "J", signed_text, "urgency",
                       draft.urgency, "flags", draft.flags));
    check(msg_unpack(response, &err, "{s:I}", "id", &id), &err);
    puts(JOBID(id));
    return 0;
}

static const struct flag flags[] = {
    {'u', "urgency", "N", "0 to 31, hold, default or expedite"},
    {'f', "flags", "LIST", "Any of waitable, debug and novalidate"},
    {0},
};

const struct command job_submit_command = {
    "submit",
    "[FILE]",
    "Queue a jobspec, in JSON or YAML, and print its id",
    {flags},
    .run = run};
