# `make check` runs a few hundred seeds, and `make simulate` these.
SEEDS = 1-100000

UNIT_TESTS += t/sim/simulate
t_sim_simulate_SOURCES = \
	t/sim/audit.c t/sim/disk.c t/sim/faults.c t/sim/loop.c t/sim/main.c \
	t/sim/network.c t/sim/node.c t/sim/pipe.c t/sim/shell.c t/sim/sim.h \
	t/sim/task.c t/sim/user.c \
	src/shell/keepsakes.c src/shell/ledger.c src/shell/tether.c
# Where the simulator and the product both define a function, the first wins.
t_sim_simulate_LDFLAGS = $(AM_LDFLAGS) -Wl,--allow-multiple-definition \
	-Wl,--wrap=clock_gettime,--wrap=socketpair
t_sim_simulate_LDADD = $(BROKER_LIBS)

.PHONY: simulate
simulate: t/sim/simulate
	t/sim/simulate $(SEEDS)

# Each bug is a patch to one file, which is then linked ahead of the true one.
EXTRA_DIST += $(wildcard $(srcdir)/t/sim/bugs/*.patch)
SIM_BUGS = $(patsubst $(srcdir)/%.patch,%.caught, \
	$(wildcard $(srcdir)/t/sim/bugs/*.patch))
t/sim/bugs/%.caught: t/sim/bugs/%.patch t/sim/simulate
	@$(MKDIR_P) $(@D) && \
		patch -s -o $(@D)/$*.c $(srcdir)/$$(sed -n 's/^+++ //p' $<) $<
	@$(COMPILE) -w -c -o $(@D)/$*.o $(@D)/$*.c
	@$(t_sim_simulate_LINK) $(@D)/$*.o $(t_sim_simulate_OBJECTS) \
		$(t_sim_simulate_LDADD) $(LIBS) && mv $@ $(@D)/$*
	@printf '%s: ' $* && $(@D)/$* 1-5000 | \
		grep -E -A1 "$$(sed -n 's/^Caught as: //p' $<)"

.PHONY: simulate-bugs
simulate-bugs: $(SIM_BUGS)
