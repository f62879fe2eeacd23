MAN_PAGES = \
	doc/man/flux-alloc.1 \
	doc/man/flux-archive.1 \
	doc/man/flux-batch.1 \
	doc/man/flux-broker-attributes.7 \
	doc/man/flux-broker.1 \
	doc/man/flux-bulksubmit.1 \
	doc/man/flux-cancel.1 \
	doc/man/flux-config-bootstrap.5 \
	doc/man/flux-config-fake-resources.5 \
	doc/man/flux-config-job-manager.5 \
	doc/man/flux-config-queues.5 \
	doc/man/flux-config-resource.5 \
	doc/man/flux-config-sched.5 \
	doc/man/flux-config.1 \
	doc/man/flux-config.5 \
	doc/man/flux-dmesg.1 \
	doc/man/flux-env.1 \
	doc/man/flux-event.1 \
	doc/man/flux-exec.1 \
	doc/man/flux-getattr.1 \
	doc/man/flux-help.1 \
	doc/man/flux-hostlist.1 \
	doc/man/flux-job-last.1 \
	doc/man/flux-job-purge.1 \
	doc/man/flux-job-submit.1 \
	doc/man/flux-job-taskmap.1 \
	doc/man/flux-job-timeleft.1 \
	doc/man/flux-job-timeline.1 \
	doc/man/flux-job-why.1 \
	doc/man/flux-job.1 \
	doc/man/flux-jobs.1 \
	doc/man/flux-keygen.1 \
	doc/man/flux-kvs.1 \
	doc/man/flux-logger.1 \
	doc/man/flux-lsattr.1 \
	doc/man/flux-mini.1 \
	doc/man/flux-module.1 \
	doc/man/flux-mpirun.1 \
	doc/man/flux-overlay.1 \
	doc/man/flux-pgrep.1 \
	doc/man/flux-ping.1 \
	doc/man/flux-pkill.1 \
	doc/man/flux-proxy.1 \
	doc/man/flux-pstree.1 \
	doc/man/flux-python.1 \
	doc/man/flux-queue.1 \
	doc/man/flux-relay.1 \
	doc/man/flux-resource.1 \
	doc/man/flux-run.1 \
	doc/man/flux-setattr.1 \
	doc/man/flux-shell-io.7 \
	doc/man/flux-shell-options.7 \
	doc/man/flux-shutdown.1 \
	doc/man/flux-start.1 \
	doc/man/flux-submit.1 \
	doc/man/flux-top.1 \
	doc/man/flux-update.1 \
	doc/man/flux-uptime.1 \
	doc/man/flux-uri.1 \
	doc/man/flux-version.1 \
	doc/man/flux-watch.1 \
	doc/man/flux.1

EXTRA_DIST += $(MAN_PAGES:=.md) \
	doc/architecture.md \
	doc/bench.svg \
	doc/compatibility.md \
	doc/from-flux-core.md \
	doc/from-mpirun.md \
	doc/from-slurm.md \
	doc/installing.md \
	doc/limits.md \
	doc/mpi.md \
	doc/nesting.md \
	doc/performance.md \
	doc/placement.md \
	doc/plugins.md \
	doc/protocol.md \
	doc/python.md \
	doc/reliability.md \
	doc/scheduling.md \
	doc/starting.md \
	doc/testing.md \
	doc/timeline.svg

# `flux --help` shows the pages' examples.  Sorted, section 1 comes first.
BUILT_SOURCES += src/cmd/manual.inc
CLEANFILES += src/cmd/manual.inc
EXTRA_DIST += src/cmd/manual.awk
src/cmd/manual.inc: src/cmd/manual.awk $(MAN_PAGES:=.md)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(AWK) -f $< $(sort $(filter %.md,$^)) >$@.new && mv $@.new $@

if HAVE_LOWDOWN
man_MANS = $(MAN_PAGES)
CLEANFILES += $(MAN_PAGES)

# The title and section come from the file's name, so that the sources are
# plain Markdown.  Justified text makes troff warn in narrow table cells.
$(MAN_PAGES): %: %.md doc/local.mk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(LOWDOWN) -s -Tman --out-no-smarty -M title=$(basename $(@F)) \
		-M section=$(subst .,,$(suffix $@)) -M source=Efflux -o $@ $< && \
	$(SED) -i '/^\.TH /a .ad l\n.ds AD l' $@
endif
