# Each of these adds its programs to UNIT_TESTS or SYSTEM_TESTS.
check_PROGRAMS =
UNIT_TESTS =
SYSTEM_TESTS =
include t/unit/local.mk
include t/system.mk
include t/bench/local.mk
include t/fuzz/local.mk
include t/sim/local.mk

check_PROGRAMS += t/pmi-lengths
t_pmi_lengths_SOURCES = t/lib/pmi-lengths.c
t_pmi_lengths_LDADD = $(BROKER_LIBS)

EXTRA_DIST += t/run t/ssh-large t/workflow-tools t/mpi-hello.c $(SYSTEM_TESTS)

# SKIP_TESTS="chaos ssh" leaves those scripts out.
CHOSEN_TESTS = $(filter-out $(SKIP_TESTS:%=t/%.t),$(SYSTEM_TESTS))

check-local: $(check_PROGRAMS) all
	@EFFLUX_BUILD_DIR='$(abs_builddir)' $(srcdir)/t/run \
		$(addprefix $(abs_srcdir)/,$(CHOSEN_TESTS)) $(UNIT_TESTS)

.PHONY: check-large
check-large: all
	@EFFLUX_BUILD_DIR='$(abs_builddir)' TEST_TIMEOUT=1800 $(srcdir)/t/run \
		$(abs_srcdir)/t/ssh-large

# Each run has new seeds, unless CHAOS_SEEDS names some.
.PHONY: check-chaos
check-chaos: all
	@EFFLUX_BUILD_DIR='$(abs_builddir)' TEST_TIMEOUT=3600 \
		CHAOS_JOBS=$${CHAOS_JOBS:-20000} \
		CHAOS_SEEDS=$${CHAOS_SEEDS:-$$(shuf -n3 -i2-999999)} \
		$(srcdir)/t/run $(abs_srcdir)/t/chaos.t

clean-local:
	rm -rf t/logs t/fuzz/fuzzer t/fuzz/objects t/fuzz/work
	rm -f $(foreach end,.c .o,$(SIM_BUGS:.caught=$(end))) $(SIM_BUGS:.caught=)
