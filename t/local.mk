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

EXTRA_DIST += t/run t/ssh-large t/workflow-tools t/packages t/mpi-hello.c $(SYSTEM_TESTS)

# ONLY_TESTS="start test_idset" runs just those, and SKIP_TESTS="chaos ssh"
# leaves those out.
ALL_TESTS = $(addprefix $(abs_srcdir)/,$(SYSTEM_TESTS)) $(UNIT_TESTS)
tests_named = $(foreach name,$(1),$(or \
	$(filter %/$(name).t %/$(name),$(ALL_TESTS)),$(error no test is named $(name))))
CHOSEN_TESTS = $(filter-out $(call tests_named,$(SKIP_TESTS)), \
	$(or $(call tests_named,$(ONLY_TESTS)),$(ALL_TESTS)))

.PHONY: check-programs
check-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

check-local: $(check_PROGRAMS) all
	@EFFLUX_BUILD_DIR='$(abs_builddir)' $(srcdir)/t/run $(CHOSEN_TESTS)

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
