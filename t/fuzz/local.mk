# `make check` replays the corpora.  `make fuzz` looks for new faults, with
# FUZZ='[--seconds=N] [--save] [NAME...]' for t/fuzz/run.py.
FUZZ_TARGET_FILES = \
	t/fuzz/fuzz.c t/fuzz/fuzz.h t/fuzz/jobs.c t/fuzz/protocols.c \
	t/fuzz/resources.c t/fuzz/templates.c \
	src/cmd/support/field.c src/cmd/support/table.c

UNIT_TESTS += t/fuzz/replay
t_fuzz_replay_SOURCES = t/fuzz/replay.c $(FUZZ_TARGET_FILES)
t_fuzz_replay_LDADD = $(COMMON_LIBS)
EXTRA_DIST += t/fuzz/corpus t/fuzz/libfuzzer.c t/fuzz/run.py

# libFuzzer needs clang, and its own objects of all that it steers through.
FUZZ_CC = clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_OBJS = $(patsubst %.c,t/fuzz/objects/%.o,$(filter %.c, \
	t/fuzz/libfuzzer.c $(FUZZ_TARGET_FILES) $(src_common_libcommon_a_SOURCES)))
t/fuzz/objects/%.o: %.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && \
		$(FUZZ_CC) -std=gnu11 -fno-strict-aliasing $(AM_CPPFLAGS) -MMD -MP -c -o $@ $<
-include $(wildcard $(FUZZ_OBJS:.o=.d))
t/fuzz/fuzzer: $(FUZZ_OBJS)
	$(AM_V_CCLD)$(FUZZ_CC) -o $@ $^ $(filter -%,$(COMMON_LIBS)) $(HWLOC_LIBS)

.PHONY: fuzz
fuzz: t/fuzz/fuzzer
	@$(srcdir)/t/fuzz/run.py $(FUZZ)
