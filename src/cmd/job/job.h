/* job.h - the subcommands of `flux job`. */
#pragma once

#include "cmd/command.h"

extern const struct command job_attach_command, job_eventlog_command,
    job_hostpids_command, job_id_command, job_info_command, job_why_command,
    job_kill_command, job_status_command, job_wait_event_command,
    job_killall_command, job_memo_command, job_raise_command,
    job_raiseall_command, job_urgency_command, job_wait_command,
    job_submit_command, job_last_command, job_purge_command,
    job_taskmap_command, job_timeleft_command, job_timeline_command;
