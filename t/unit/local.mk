# t/unit/test_NAME is built from test_NAME.c, with this default LDADD.
LDADD = $(BROKER_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += \
	t/unit/test_backfill \
	t/unit/test_braces \
	t/unit/test_buffer \
	t/unit/test_channel \
	t/unit/test_constraint \
	t/unit/test_database \
	t/unit/test_delta \
	t/unit/test_dependency_uri \
	t/unit/test_directives \
	t/unit/test_division \
	t/unit/test_duration \
	t/unit/test_ensemble \
	t/unit/test_env \
	t/unit/test_eventlog \
	t/unit/test_exec \
	t/unit/test_graph \
	t/unit/test_history \
	t/unit/test_hostfile \
	t/unit/test_hostlist \
	t/unit/test_idset \
	t/unit/test_invocation \
	t/unit/test_ioplan \
	t/unit/test_jobid \
	t/unit/test_jobspec \
	t/unit/test_jobstate \
	t/unit/test_json \
	t/unit/test_kvs \
	t/unit/test_ledger \
	t/unit/test_lines \
	t/unit/test_locality \
	t/unit/test_logline \
	t/unit/test_mapper \
	t/unit/test_moment \
	t/unit/test_mustache \
	t/unit/test_output \
	t/unit/test_past \
	t/unit/test_placement \
	t/unit/test_pmi_client \
	t/unit/test_pmi_clique \
	t/unit/test_pmi_line \
	t/unit/test_pmi_server \
	t/unit/test_pmi_server2 \
	t/unit/test_pmi_slices \
	t/unit/test_pool \
	t/unit/test_process \
	t/unit/test_prrte \
	t/unit/test_rset \
	t/unit/test_sbatch \
	t/unit/test_scheduler \
	t/unit/test_slate \
	t/unit/test_slice \
	t/unit/test_stdio \
	t/unit/test_step \
	t/unit/test_tap \
	t/unit/test_taskmap \
	t/unit/test_text \
	t/unit/test_transport \
	t/unit/test_tree \
	t/unit/test_wire
t_unit_test_ledger_SOURCES = \
	t/unit/test_ledger.c src/shell/keepsakes.c src/shell/ledger.c
t_unit_test_pmi_clique_SOURCES = \
	t/unit/test_pmi_clique.c src/bindings/pmi/clique.c
t_unit_test_tap_SOURCES = t/unit/test_tap.c src/shell/plugins/pmix/tap.c
# These stand in for some of the broker's functions: the first definition wins.
t_unit_test_exec_LDFLAGS = $(AM_LDFLAGS) -Wl,--allow-multiple-definition
t_unit_test_step_LDFLAGS = $(t_unit_test_exec_LDFLAGS)
check_PROGRAMS += $(UNIT_TESTS)

EXTRA_DIST += \
	t/unit/.clang-format t/unit/placements.tsv t/unit/placing.h t/unit/pmi_job.h \
	t/unit/check.h t/unit/scratch.h t/unit/seeded.h t/unit/two-gpus.xml
