#include "cmd/job/job.h"

#include "common/base/alloc.h"

char *job_look_up(struct cli *cli, json_int_t id, const char *key)
{
    AUTO(msg) struct msg *response = cli_call(
        cli, RANK_ANY, "job-info.lookup",
        xpack("{s:I s:[o] s:i}", "id", id, "keys", json_text(key), "flags", 0));
    struct error err;
    const char *text;

    check(msg_unpack(response, &err, "{s:s}", key, &text), &err);
    return xstrdup(text);
}

const struct command job_command = {
    "job",
    "COMMAND [ARGS...]",
    "Attach to, wait for, signal or inspect a job",
    .wraps = true,
    .left_out = "list list-inactive list-ids stats namespace",
    .subcommands = (const struct command *const[]){&job_attach_command,
                                                   &job_status_command,
                                                   &job_wait_event_command,
                                                   &job_eventlog_command,
                                                   &job_kill_command,
                                                   &cancel_command,
                                                   &job_id_command,
                                                   &job_info_command,
                                                   &job_why_command,
                                                   &job_hostpids_command,
                                                   &job_killall_command,
                                                   &job_memo_command,
                                                   &job_raise_command,
                                                   &job_raiseall_command,
                                                   &job_urgency_command,
                                                   &job_wait_command,
                                                   &job_submit_command,
                                                   &job_last_command,
                                                   &job_purge_command,
                                                   &job_taskmap_command,
                                                   &job_timeleft_command,
                                                   &job_timeline_command,
                                                   NULL}};
