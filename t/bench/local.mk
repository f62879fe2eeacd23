# Built with the tests, so that they cannot rot, but run only by `make bench`.
BENCH_TOOLS = \
	t/bench/backlog t/bench/exchange t/bench/fill t/bench/instances \
	t/bench/launch t/bench/mapping t/bench/overhead t/bench/sched \
	t/bench/statedir t/bench/workload
check_PROGRAMS += $(BENCH_TOOLS)
EXTRA_DIST += t/bench/run t/bench/batches t/bench/brokers.py t/bench/chart.py

BENCH_MEASURE = t/bench/measure.c t/bench/measure.h
t_bench_backlog_SOURCES = t/bench/backlog.c $(BENCH_MEASURE)
t_bench_backlog_LDADD = $(COMMON_LIBS)
t_bench_exchange_SOURCES = t/bench/exchange.c
t_bench_exchange_LDADD = $(COMMON_LIBS)
t_bench_fill_SOURCES = t/bench/fill.c $(BENCH_MEASURE)
t_bench_fill_LDADD = $(COMMON_LIBS) $(SQLITE_LIBS)
t_bench_instances_SOURCES = t/bench/instances.c $(BENCH_MEASURE)
t_bench_instances_LDADD = $(COMMON_LIBS)
t_bench_launch_SOURCES = t/bench/launch.c $(BENCH_MEASURE)
t_bench_launch_LDADD = $(COMMON_LIBS)
t_bench_mapping_SOURCES = t/bench/mapping.c $(BENCH_MEASURE)
t_bench_mapping_LDADD = $(COMMON_LIBS) $(HWLOC_LIBS)
t_bench_overhead_SOURCES = t/bench/overhead.c $(BENCH_MEASURE)
t_bench_overhead_LDADD = $(COMMON_LIBS)
t_bench_sched_SOURCES = t/bench/sched.c $(BENCH_MEASURE)
t_bench_sched_LDADD = $(COMMON_LIBS)
t_bench_statedir_SOURCES = t/bench/statedir.c $(BENCH_MEASURE)
t_bench_statedir_LDADD = $(COMMON_LIBS)
t_bench_workload_SOURCES = t/bench/workload.c $(BENCH_MEASURE)
t_bench_workload_LDADD = $(BROKER_LIBS)

BENCH_HELLOS = t/bench/hello.mpich t/bench/hello.openmpi
CLEANFILES += $(BENCH_HELLOS) bench.tsv bench.svg
$(BENCH_HELLOS): t/bench/hello.%: t/mpi-hello.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && mpicc.$* -O2 -o $@ $<

.PHONY: bench
bench: all $(BENCH_TOOLS) $(BENCH_HELLOS)
	@$(srcdir)/t/bench/run $(SUITE)
