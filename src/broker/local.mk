# All but main() is a library, so that unit tests can link its logic.
noinst_LIBRARIES += src/broker/libbroker.a
src_broker_libbroker_a_SOURCES = \
	src/broker/attrs.c src/broker/attrs.h \
	src/broker/boot/aide.c src/broker/boot/aide.h \
	src/broker/boot/alone.c \
	src/broker/boot/boot.c src/broker/boot/boot.h \
	src/broker/boot/config.c src/broker/boot/config.h \
	src/broker/boot/config_hosts.c src/broker/boot/config_hosts.h \
	src/broker/boot/launcher.c src/broker/boot/launcher.h \
	src/broker/boot/pmi.c \
	src/broker/boot/session.c src/broker/boot/session.h \
	src/broker/boot/slurm_job.c src/broker/boot/slurm_job.h \
	src/broker/boot/slurm_step.c src/broker/boot/slurm_step.h \
	src/broker/boot/ssh.c src/broker/boot/ssh.h \
	src/broker/boot/ssh_card.c src/broker/boot/ssh_card.h \
	src/broker/broker.h \
	src/broker/catalog.c src/broker/catalog.h \
	src/broker/host.c src/broker/host.h \
	src/broker/lifecycle.c src/broker/lifecycle.h \
	src/broker/local.c src/broker/local.h \
	src/broker/log.c src/broker/log.h \
	src/broker/module.c src/broker/module.h \
	src/broker/nest/enclosure.c src/broker/nest/enclosure.h \
	src/broker/nest/handover.c src/broker/nest/handover.h \
	src/broker/nest/parent.c src/broker/nest/parent.h \
	src/broker/overlay/address.c src/broker/overlay/address.h \
	src/broker/overlay/backlog.c src/broker/overlay/backlog.h \
	src/broker/overlay/census.c src/broker/overlay/census.h \
	src/broker/overlay/downward.c \
	src/broker/overlay/overlay.c src/broker/overlay/overlay.h \
	src/broker/overlay/peer.h \
	src/broker/overlay/shape.c src/broker/overlay/shape.h \
	src/broker/overlay/state.h \
	src/broker/overlay/survey.c \
	src/broker/overlay/transport.c src/broker/overlay/transport.h \
	src/broker/overlay/tree.c src/broker/overlay/tree.h \
	src/broker/overlay/upward.c \
	src/broker/program.c src/broker/program.h \
	src/broker/ration.c src/broker/ration.h \
	src/broker/requests.c src/broker/requests.h \
	src/broker/router.c src/broker/router.h \
	src/broker/rundir.c src/broker/rundir.h \
	src/broker/settings.c src/broker/settings.h \
	src/broker/shutdown.c \
	src/broker/tables.c src/broker/tables.h \
	src/modules/exec/exec.c \
	src/modules/exec/gathering.c src/modules/exec/gathering.h \
	src/modules/exec/questions.c src/modules/exec/questions.h \
	src/modules/exec/runs.c \
	src/modules/exec/state.h \
	src/modules/exec/warm.c src/modules/exec/warm.h \
	src/modules/jobs/adoption.c \
	src/modules/jobs/attrs.c \
	src/modules/jobs/bequest.c \
	src/modules/jobs/catalog.c src/modules/jobs/catalog.h \
	src/modules/jobs/claim.c \
	src/modules/jobs/control.c \
	src/modules/jobs/depend.c src/modules/jobs/depend.h \
	src/modules/jobs/dependency.c src/modules/jobs/dependency.h \
	src/modules/jobs/errand.c src/modules/jobs/errand.h \
	src/modules/jobs/filter.c src/modules/jobs/filter.h \
	src/modules/jobs/follow.c \
	src/modules/jobs/history.c src/modules/jobs/history.h \
	src/modules/jobs/idle.c \
	src/modules/jobs/input.c \
	src/modules/jobs/inquiry.c src/modules/jobs/inquiry.h \
	src/modules/jobs/jobs.c src/modules/jobs/jobs.h \
	src/modules/jobs/journal.c src/modules/jobs/journal.h \
	src/modules/jobs/keyed.c src/modules/jobs/keyed.h \
	src/modules/jobs/lifetime.c \
	src/modules/jobs/list.c src/modules/jobs/list.h \
	src/modules/jobs/mock.c src/modules/jobs/mock.h \
	src/modules/jobs/orders.c src/modules/jobs/orders.h \
	src/modules/jobs/output.c src/modules/jobs/output.h \
	src/modules/jobs/output_readers.c \
	src/modules/jobs/output_sources.c \
	src/modules/jobs/overview.c src/modules/jobs/overview.h \
	src/modules/jobs/perilog.c \
	src/modules/jobs/policy.c src/modules/jobs/policy.h \
	src/modules/jobs/preview.c \
	src/modules/jobs/purge.c \
	src/modules/jobs/quarantine.c \
	src/modules/jobs/queues.c src/modules/jobs/queues.h \
	src/modules/jobs/reason.c src/modules/jobs/reason.h \
	src/modules/jobs/recent.c \
	src/modules/jobs/record.c src/modules/jobs/record.h \
	src/modules/jobs/reports.c \
	src/modules/jobs/restore.c \
	src/modules/jobs/reunion.c src/modules/jobs/reunion.h \
	src/modules/jobs/run.c src/modules/jobs/run.h \
	src/modules/jobs/shortlist.c src/modules/jobs/shortlist.h \
	src/modules/jobs/spawn.c \
	src/modules/jobs/spec.c src/modules/jobs/spec.h \
	src/modules/jobs/step.c \
	src/modules/jobs/streams.h \
	src/modules/jobs/submit.c \
	src/modules/jobs/survey.c \
	src/modules/jobs/tally.c src/modules/jobs/tally.h \
	src/modules/jobs/transcript.c \
	src/modules/jobs/trouble.c \
	src/modules/jobs/update.c \
	src/modules/jobs/wait.c \
	src/modules/jobs/watch.c \
	src/modules/kvs/barrier.c \
	src/modules/kvs/commit.c \
	src/modules/kvs/item.c src/modules/kvs/item.h \
	src/modules/kvs/keeper.c \
	src/modules/kvs/keys.c src/modules/kvs/keys.h \
	src/modules/kvs/kvs.c src/modules/kvs/kvs.h \
	src/modules/kvs/lookup.c \
	src/modules/kvs/rows.c src/modules/kvs/rows.h \
	src/modules/kvs/treeobj.c src/modules/kvs/treeobj.h \
	src/modules/perilog/perilog.c \
	src/modules/perilog/settings.c src/modules/perilog/settings.h \
	src/modules/rendezvous/meetings.c \
	src/modules/rendezvous/names.c \
	src/modules/rendezvous/rendezvous.c src/modules/rendezvous/rendezvous.h \
	src/modules/resource/draining.c \
	src/modules/resource/drains.c src/modules/resource/drains.h \
	src/modules/resource/fake.c src/modules/resource/fake.h \
	src/modules/resource/inventory.c src/modules/resource/inventory.h \
	src/modules/resource/layout.c src/modules/resource/layout.h \
	src/modules/resource/resource.c \
	src/modules/rexec/rexec.c \
	src/modules/sched/census.c \
	src/modules/sched/explain.c \
	src/modules/sched/fit.c \
	src/modules/sched/line.c src/modules/sched/line.h \
	src/modules/sched/locality.c src/modules/sched/locality.h \
	src/modules/sched/nodes.h \
	src/modules/sched/overview.c \
	src/modules/sched/plan.c src/modules/sched/plan.h \
	src/modules/sched/pool.c src/modules/sched/pool.h \
	src/modules/sched/room.c src/modules/sched/room.h \
	src/modules/sched/sched.c \
	src/modules/sched/scheduler.c src/modules/sched/scheduler.h \
	src/modules/sched/search.c src/modules/sched/search.h \
	src/modules/sched/state.h \
	src/modules/sched/timeline.c src/modules/sched/timeline.h \
	src/modules/sched/turns.c \
	src/modules/store/clerk.c src/modules/store/clerk.h \
	src/modules/store/database.c src/modules/store/database.h \
	src/modules/store/mark.c src/modules/store/mark.h \
	src/modules/store/schema.c src/modules/store/schema.h \
	src/modules/store/slate.c src/modules/store/slate.h \
	src/modules/store/spools.c src/modules/store/spools.h \
	src/modules/store/store.c \
	src/modules/store/work.c src/modules/store/work.h \
	src/modules/store/worker.c src/modules/store/worker.h

BROKER_LIBS = src/broker/libbroker.a $(QUICK_LIBS) \
	$(ZMQ_LIBS) $(HWLOC_LIBS) $(SQLITE_LIBS)

helper_PROGRAMS += src/broker/flux-broker
src_broker_flux_broker_SOURCES = src/broker/main.c
src_broker_flux_broker_LDADD = $(MALLOC_LIBS) $(BROKER_LIBS)
