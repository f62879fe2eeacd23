# Built with the tests, so that they cannot rot, but run only by `make bench`.
BENCH_TOOLS = t/bench/mapping t/bench/bench t/bench/scale t/bench/exchange t/bench/workload
check_PROGRAMS += $(BENCH_TOOLS)
t_bench_bench_SOURCES = t/bench/bench.c t/bench/measure.c t/bench/measure.h
t_bench_bench_LDADD = $(COMMON_LIBS)
t_bench_scale_SOURCES = t/bench/scale.c t/bench/measure.c t/bench/measure.h
t_bench_scale_LDADD = $(COMMON_LIBS)
t_bench_mapping_SOURCES = t/bench/mapping.c t/bench/measure.c t/bench/measure.h
t_bench_mapping_LDADD = $(COMMON_LIBS) $(HWLOC_LIBS)
t_bench_exchange_SOURCES = t/bench/exchange.c
t_bench_exchange_LDADD = $(COMMON_LIBS)
t_bench_workload_SOURCES = \
	t/bench/workload.c t/bench/measure.c t/bench/measure.h
t_bench_workload_LDADD = $(BROKER_LIBS)

BENCH_HELLOS = t/bench/hello.mpich t/bench/hello.openmpi
CLEANFILES += $(BENCH_HELLOS)
$(BENCH_HELLOS): t/bench/hello.%: t/mpi-hello.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && mpicc.$* -O2 -o $@ $<

.PHONY: bench
bench: all $(BENCH_TOOLS) $(BENCH_HELLOS)
	@src/cmd/flux start sh -c \
		'BENCH_CORES=$$(flux resource list -no {ncores}) t/bench/bench $(ROW)'; \
	missed=$$?; \
	t/bench/mapping $(ROW) || missed=1; \
	case 'flux start --hostfile' in *'$(ROW)'*) \
		$(MAKE) -s bench-launch || missed=1; esac; \
	case '16,384 nodes' in *'$(ROW)'*) \
		$(MAKE) -s bench-sched || missed=1; esac; \
	case 'mixed workload' in *'$(ROW)'*) \
		t/bench/workload || missed=1; esac; \
	case 'statedir' in *'$(ROW)'*) \
		$(MAKE) -s bench-statedir || missed=1; esac; \
	case '100,000 on record' in *'$(ROW)'*) \
		$(MAKE) -s bench-history || missed=1; esac; \
	case '200,000 queued' in *'$(ROW)'*) \
		src/cmd/flux start t/bench/scale || missed=1; esac; \
	exit $$missed

check_PROGRAMS += t/bench/launch
t_bench_launch_SOURCES = t/bench/launch.c t/bench/measure.c t/bench/measure.h
t_bench_launch_LDADD = $(COMMON_LIBS)

.PHONY: bench-launch
bench-launch: all t/bench/launch
	@if test "$$(id -u)" = 0 && test -x /usr/sbin/sshd; then \
		$(srcdir)/t/testcluster run 64 --ssh -- t/bench/launch; \
	else echo "flux start --hostfile: skipped, since it needs root and sshd"; fi

check_PROGRAMS += t/bench/sched
t_bench_sched_SOURCES = t/bench/sched.c t/bench/measure.c t/bench/measure.h
t_bench_sched_LDADD = $(COMMON_LIBS)

.PHONY: bench-sched
bench-sched: all t/bench/sched
	@src/cmd/flux start --conf=fake-resources.nnodes=16384 sh -c \
		'flux start --conf=fake-resources.nnodes=128 t/bench/sched $$FLUX_URI'

check_PROGRAMS += t/bench/fill t/bench/statedir
t_bench_fill_SOURCES = t/bench/fill.c t/bench/measure.c t/bench/measure.h
t_bench_fill_LDADD = $(BROKER_LIBS)
t_bench_statedir_SOURCES = \
	t/bench/statedir.c t/bench/measure.c t/bench/measure.h
t_bench_statedir_LDADD = $(COMMON_LIBS)

# The folder is in the build's, since TMPDIR may be memory.
BENCH_ON_DISK = PATH="$$PWD/src/cmd:$$PWD/t/bench:$$PATH" && \
	dir=$$(mktemp -d "$$PWD/bench.XXXXXX") && \
	trap 'rm -rf "$$dir"' EXIT && cd "$$dir"

.PHONY: bench-statedir bench-history
bench-statedir: all t/bench/fill t/bench/statedir
	@$(BENCH_ON_DISK) && statedir

bench-history: all t/bench/fill t/bench/scale
	@$(BENCH_ON_DISK) && fill full 100000 && fill fresh 1 && \
	flux start -Sstatedir=full sh -c \
		'flux start -Sstatedir=fresh scale $$FLUX_URI'
