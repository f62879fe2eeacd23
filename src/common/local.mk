noinst_LIBRARIES += src/common/libcommon.a
src_common_libcommon_a_SOURCES = \
	src/common/base/alloc.c src/common/base/alloc.h \
	src/common/base/auto.h \
	src/common/base/blob.c src/common/base/blob.h \
	src/common/base/buffer.c src/common/base/buffer.h \
	src/common/base/children.c src/common/base/children.h \
	src/common/base/clock.h \
	src/common/base/env.c src/common/base/env.h \
	src/common/base/error.c src/common/base/error.h \
	src/common/base/files.c src/common/base/files.h \
	src/common/base/install.c src/common/base/install.h \
	src/common/base/json.c src/common/base/json.h \
	src/common/base/lines.c src/common/base/lines.h \
	src/common/base/process.c src/common/base/process.h \
	src/common/base/signals.c src/common/base/signals.h \
	src/common/base/spares.c src/common/base/spares.h \
	src/common/base/strv.c src/common/base/strv.h \
	src/common/base/text.c src/common/base/text.h \
	src/common/format/apps.c src/common/format/apps.h \
	src/common/format/braces.c src/common/format/braces.h \
	src/common/format/cert.c src/common/format/cert.h \
	src/common/format/config.c src/common/format/config.h \
	src/common/format/constraint.c src/common/format/constraint.h \
	src/common/format/constraint_parse.c \
	src/common/format/delta.c src/common/format/delta.h \
	src/common/format/dependency_uri.c src/common/format/dependency_uri.h \
	src/common/format/directives.c src/common/format/directives.h \
	src/common/format/duration.c src/common/format/duration.h \
	src/common/format/ensemble.c src/common/format/ensemble.h \
	src/common/format/eventlog.c src/common/format/eventlog.h \
	src/common/format/hostfile.c src/common/format/hostfile.h \
	src/common/format/hostlist.c src/common/format/hostlist.h \
	src/common/format/idset.c src/common/format/idset.h \
	src/common/format/invocation.c src/common/format/invocation.h \
	src/common/format/ioplan.c src/common/format/ioplan.h \
	src/common/format/jobid.c src/common/format/jobid.h \
	src/common/format/jobspec.c src/common/format/jobspec.h \
	src/common/format/jobstate.c src/common/format/jobstate.h \
	src/common/format/logline.c src/common/format/logline.h \
	src/common/format/memory.c src/common/format/memory.h \
	src/common/format/moment.c src/common/format/moment.h \
	src/common/format/mustache.c src/common/format/mustache.h \
	src/common/format/output.c src/common/format/output.h \
	src/common/format/past.c src/common/format/past.h \
	src/common/format/rset.c src/common/format/rset.h \
	src/common/format/rset_json.c \
	src/common/format/sbatch.c src/common/format/sbatch.h \
	src/common/format/sbatch_options.c src/common/format/sbatch_options.h \
	src/common/format/sbatch_size.c \
	src/common/format/slice.c src/common/format/slice.h \
	src/common/format/stdio.c src/common/format/stdio.h \
	src/common/format/taskmap.c src/common/format/taskmap.h \
	src/common/launch/line.c src/common/launch/line.h \
	src/common/launch/plan.c src/common/launch/plan.h \
	src/common/launch/starter.c src/common/launch/starter.h \
	src/common/message/channel.c src/common/message/channel.h \
	src/common/message/client.c src/common/message/client.h \
	src/common/message/dial.c src/common/message/dial.h \
	src/common/message/exec.c src/common/message/exec.h \
	src/common/message/haven.c src/common/message/haven.h \
	src/common/message/kvs.h \
	src/common/message/msg.c src/common/message/msg.h \
	src/common/message/store.h \
	src/common/message/tunnel.c src/common/message/tunnel.h \
	src/common/message/uri.c src/common/message/uri.h \
	src/common/message/wire.c src/common/message/wire.h \
	src/common/pmi/client.c src/common/pmi/client.h \
	src/common/pmi/handover.c src/common/pmi/handover.h \
	src/common/pmi/line.c src/common/pmi/line.h \
	src/common/pmi/link.c src/common/pmi/link.h \
	src/common/pmi/peer.c src/common/pmi/peer.h \
	src/common/pmi/pmi1.c \
	src/common/pmi/pmi2.c \
	src/common/pmi/server.c src/common/pmi/server.h \
	src/common/pmi/slices.c src/common/pmi/slices.h \
	src/common/pmi/spawn.c src/common/pmi/spawn.h \
	src/common/pmi/store.c src/common/pmi/store.h \
	src/common/topology/arrangement.c src/common/topology/arrangement.h \
	src/common/topology/binder.c \
	src/common/topology/describe.c \
	src/common/topology/discover.c \
	src/common/topology/division.c src/common/topology/division.h \
	src/common/topology/drawing.c src/common/topology/drawing.h \
	src/common/topology/graph.c src/common/topology/graph.h \
	src/common/topology/hardware.c src/common/topology/hardware.h \
	src/common/topology/map_policy.c src/common/topology/map_policy.h \
	src/common/topology/mapper.c src/common/topology/mapper.h \
	src/common/topology/placement.c src/common/topology/placement.h \
	src/common/topology/placer.h \
	src/common/topology/rankfile.c src/common/topology/rankfile.h \
	src/common/topology/ranking.c \
	src/common/topology/shortage.c \
	src/common/topology/strategy.c

# It has the folders that configure was given.
src/common/base/install.$(OBJEXT): Makefile
