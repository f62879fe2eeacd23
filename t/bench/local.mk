# Built with the tests, so that it cannot rot, but run only by `make bench`.
check_PROGRAMS += t/bench/bench
t_bench_bench_SOURCES = t/bench/bench.c
t_bench_bench_LDADD = $(COMMON_LIBS)

.PHONY: bench
bench: all t/bench/bench
	@src/cmd/flux start sh -c \
		'BENCH_CORES=$$(flux resource list -no {ncores}) t/bench/bench $(ROW)'
