#include "cmd/support/each_job.h"

#include <pwd.h>

#include "common/base/strv.h"
#include "common/format/jobstate.h"

json_t *read_job_ids(const struct cli *cli)
{
    json_t *ids = json_array();

    for (int i = 0; i < cli->argc; i++)
        json_array_append_new(ids, json_integer(cli_jobid(cli->argv[i])));
    return ids;
}

static void on_answer(void *exit_code, struct msg *response)
{
    struct error err;

    if (msg_check(response, &err) < 0) {
        complain("%s", err.text);
        *(int *)exit_code = EXIT_FAILURE;
    }
}

int call_for_each_job(struct cli *cli, const char *topic, json_t *json)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    int exit_code = 0;
    size_t index;
    json_t *id;

    json_array_foreach (ids, index, id) {
        json_t *request = json_copy(json);
        json_object_set(request, "id", id);
        client_send(cli_client(cli), msg_request(RANK_ANY, topic, request),
                    on_answer, &exit_code);
    }
    cli_run(cli);
    return exit_code;
}

int read_job_states(const char *list)
{
    AUTO(strv) struct strv names = {0};
    int states = 0;

    strv_split(&names, list, ",");
    for (size_t i = 0; i < names.count; i++) {
        int more = job_states_decode(names.items[i]);
        if (!(more & JOB_ACTIVE))
            die("'%s' is not a state of an active job (such as pending or "
                "running)",
                names.items[i]);
        states |= more;
    }
    return states;
}

json_int_t read_job_user(const char *name)
{
    int64_t uid;

    if (streq(name, "all"))
        return USERID_UNKNOWN;
    if (text_to_int(name, 0, UINT32_MAX, &uid, NULL) == 0)
        return uid;
    const struct passwd *user = getpwnam(name);
    if (!user)
        die("there is no user '%s'", name);
    return user->pw_uid;
}

int call_for_all_jobs(struct cli *cli, const char *topic, json_t *json,
                      json_int_t userid, bool dry_run)
{
    struct error err;
    int count;

    json_object_set_new(json, "userid", json_integer(userid));
    json_object_set_new(json, "dry_run", json_boolean(dry_run));
    AUTO(msg) struct msg *response = cli_call(cli, RANK_ANY, topic, json);
    check(msg_unpack(response, &err, "{s:i}", "count", &count), &err);
    return count;
}

const struct flag all_jobs_flags[] = {
    {'f', "force", NULL, "Do it, and do not just count the jobs"},
    {'u', "user", "USER", "Only this user's jobs"},
    {0},
};

void report_all_jobs(const char *done, int count, bool forced)
{
    if (count > 0 && forced)
        complain("%s %d jobs (0 errors)", done, count);
    else
        complain("Command matched %d jobs%s", count,
                 count ? " (-f to confirm)" : "");
}
