bin_PROGRAMS = src/cmd/flux
src_cmd_flux_SOURCES = \
	src/cmd/alloc.c \
	src/cmd/archive/archive.c src/cmd/archive/archive.h \
	src/cmd/archive/create.c \
	src/cmd/archive/extract.c \
	src/cmd/arithmetic.c \
	src/cmd/batch.c \
	src/cmd/broker.c \
	src/cmd/bulksubmit.c \
	src/cmd/cancel.c \
	src/cmd/command.c src/cmd/command.h \
	src/cmd/complain.c src/cmd/complain.h \
	src/cmd/completion.c src/cmd/completion.h \
	src/cmd/config.c \
	src/cmd/connection.c \
	src/cmd/dmesg.c \
	src/cmd/env.c src/cmd/env.h \
	src/cmd/event.c \
	src/cmd/exec.c \
	src/cmd/getattr.c \
	src/cmd/help.c \
	src/cmd/hostlist.c \
	src/cmd/job/attach.c \
	src/cmd/job/eventlog.c \
	src/cmd/job/hostpids.c \
	src/cmd/job/id.c \
	src/cmd/job/info.c \
	src/cmd/job/job.c src/cmd/job/job.h \
	src/cmd/job/kill.c \
	src/cmd/job/last.c \
	src/cmd/job/memo.c \
	src/cmd/job/purge.c \
	src/cmd/job/raise.c \
	src/cmd/job/status.c \
	src/cmd/job/submit.c \
	src/cmd/job/taskmap.c \
	src/cmd/job/timeleft.c \
	src/cmd/job/timeline/bins.c src/cmd/job/timeline/bins.h \
	src/cmd/job/timeline/canvas.c src/cmd/job/timeline/canvas.h \
	src/cmd/job/timeline/draw.h \
	src/cmd/job/timeline/model.c src/cmd/job/timeline/model.h \
	src/cmd/job/timeline/svg.c \
	src/cmd/job/timeline/svg_nodes.c \
	src/cmd/job/timeline/terminal.c \
	src/cmd/job/timeline/timeline.c \
	src/cmd/job/timeline/words.c src/cmd/job/timeline/words.h \
	src/cmd/job/urgency.c \
	src/cmd/job/wait.c \
	src/cmd/job/wait_event.c \
	src/cmd/job/why.c src/cmd/job/why.h \
	src/cmd/job/why_barrier.c \
	src/cmd/job/why_pending.c \
	src/cmd/jobs.c \
	src/cmd/keygen.c \
	src/cmd/kvs/change.c \
	src/cmd/kvs/eventlog.c \
	src/cmd/kvs/get.c \
	src/cmd/kvs/kvs.c src/cmd/kvs/kvs.h \
	src/cmd/kvs/list.c \
	src/cmd/kvs/namespace.c \
	src/cmd/logger.c \
	src/cmd/lsattr.c \
	src/cmd/main.c \
	src/cmd/manual.c \
	src/cmd/manual.h \
	src/cmd/module.c \
	src/cmd/mpirun/claim.c src/cmd/mpirun/claim.h \
	src/cmd/mpirun/cluster.c src/cmd/mpirun/cluster.h \
	src/cmd/mpirun/hosts.c src/cmd/mpirun/hosts.h \
	src/cmd/mpirun/instance.c src/cmd/mpirun/instance.h \
	src/cmd/mpirun/job.c src/cmd/mpirun/job.h \
	src/cmd/mpirun/layout.c src/cmd/mpirun/layout.h \
	src/cmd/mpirun/line.c src/cmd/mpirun/line.h \
	src/cmd/mpirun/mca.c \
	src/cmd/mpirun/mpirun.c \
	src/cmd/mpirun/options.c \
	src/cmd/mpirun/slurm.c src/cmd/mpirun/slurm.h \
	src/cmd/overlay.c \
	src/cmd/pgrep.c \
	src/cmd/ping.c \
	src/cmd/proxy.c \
	src/cmd/pstree.c \
	src/cmd/python.c \
	src/cmd/queue/list.c \
	src/cmd/queue/queue.c src/cmd/queue/queue.h \
	src/cmd/relay.c \
	src/cmd/resource/list.c \
	src/cmd/resource/resource.c src/cmd/resource/resource.h \
	src/cmd/resource/status.c \
	src/cmd/run.c \
	src/cmd/setattr.c \
	src/cmd/shutdown.c \
	src/cmd/start.c \
	src/cmd/submit.c \
	src/cmd/support/added_file.c src/cmd/support/added_file.h \
	src/cmd/support/address.c src/cmd/support/address.h \
	src/cmd/support/attachment.c src/cmd/support/attachment.h \
	src/cmd/support/await.c src/cmd/support/await.h \
	src/cmd/support/console.c src/cmd/support/console.h \
	src/cmd/support/copies.c src/cmd/support/copies.h \
	src/cmd/support/deadline.c src/cmd/support/deadline.h \
	src/cmd/support/draft.c src/cmd/support/draft.h \
	src/cmd/support/each_job.c src/cmd/support/each_job.h \
	src/cmd/support/env_rules.c src/cmd/support/env_rules.h \
	src/cmd/support/events.c src/cmd/support/events.h \
	src/cmd/support/feeder.c src/cmd/support/feeder.h \
	src/cmd/support/field.c src/cmd/support/field.h \
	src/cmd/support/foreground.c src/cmd/support/foreground.h \
	src/cmd/support/instance.c src/cmd/support/instance.h \
	src/cmd/support/jobformat.c src/cmd/support/jobformat.h \
	src/cmd/support/jobquery.c src/cmd/support/jobquery.h \
	src/cmd/support/jobrow.c src/cmd/support/jobrow.h \
	src/cmd/support/jobstats.c src/cmd/support/jobstats.h \
	src/cmd/support/keystore.c src/cmd/support/keystore.h \
	src/cmd/support/known_hosts.c src/cmd/support/known_hosts.h \
	src/cmd/support/limit_rules.c src/cmd/support/limit_rules.h \
	src/cmd/support/listing.c src/cmd/support/listing.h \
	src/cmd/support/logs.c src/cmd/support/logs.h \
	src/cmd/support/mpir.c src/cmd/support/mpir.h \
	src/cmd/support/nodes.c src/cmd/support/nodes.h \
	src/cmd/support/one_job.c src/cmd/support/one_job.h \
	src/cmd/support/order.c src/cmd/support/order.h \
	src/cmd/support/patience.c src/cmd/support/patience.h \
	src/cmd/support/placing.c src/cmd/support/placing.h \
	src/cmd/support/printer.c src/cmd/support/printer.h \
	src/cmd/support/proctable.c src/cmd/support/proctable.h \
	src/cmd/support/progress.c src/cmd/support/progress.h \
	src/cmd/support/relay.c src/cmd/support/relay.h \
	src/cmd/support/request.c src/cmd/support/request.h \
	src/cmd/support/resolve.c src/cmd/support/resolve.h \
	src/cmd/support/resolve_process.c \
	src/cmd/support/roll_call.c src/cmd/support/roll_call.h \
	src/cmd/support/script.c src/cmd/support/script.h \
	src/cmd/support/setting.c src/cmd/support/setting.h \
	src/cmd/support/site.c src/cmd/support/site.h \
	src/cmd/support/sizes.c src/cmd/support/sizes.h \
	src/cmd/support/ssh_flags.c src/cmd/support/ssh_flags.h \
	src/cmd/support/ssh_instance.c src/cmd/support/ssh_instance.h \
	src/cmd/support/subinstance.c src/cmd/support/subinstance.h \
	src/cmd/support/submitter.c src/cmd/support/submitter.h \
	src/cmd/support/table.c src/cmd/support/table.h \
	src/cmd/support/tail.c src/cmd/support/tail.h \
	src/cmd/support/test_instance.c src/cmd/support/test_instance.h \
	src/cmd/support/this_host.c src/cmd/support/this_host.h \
	src/cmd/support/userfile.c src/cmd/support/userfile.h \
	src/cmd/top.c \
	src/cmd/update.c \
	src/cmd/uptime.c \
	src/cmd/uri.c \
	src/cmd/version.c \
	src/cmd/watch.c
# At a fixed address, its tables need no relocation at each start.
src_cmd_flux_LDFLAGS = $(AM_LDFLAGS) -no-pie -Wl,--as-needed \
	'-Wl,--export-dynamic-symbol=MPIR_*'
src_cmd_flux_LDADD = $(QUICK_LIBS)
