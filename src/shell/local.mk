helper_PROGRAMS += src/shell/flux-shell
src_shell_flux_shell_SOURCES = \
	src/shell/crew.c src/shell/crew.h \
	src/shell/keepsakes.c src/shell/keepsakes.h \
	src/shell/ledger.c src/shell/ledger.h \
	src/shell/main.c \
	src/shell/plugin.c src/shell/plugin.h \
	src/shell/plugins/affinity.c \
	src/shell/plugins/cause.c src/shell/plugins/cause.h \
	src/shell/plugins/cgroup.c src/shell/plugins/cgroup.h \
	src/shell/plugins/environment.c \
	src/shell/plugins/expand.c \
	src/shell/plugins/failure.c \
	src/shell/plugins/files.c \
	src/shell/plugins/footprint.c src/shell/plugins/footprint.h \
	src/shell/plugins/gpu.c \
	src/shell/plugins/input.c \
	src/shell/plugins/lua.c \
	src/shell/plugins/luacache.c src/shell/plugins/luacache.h \
	src/shell/plugins/luaheap.c src/shell/plugins/luaheap.h \
	src/shell/plugins/luajson.c src/shell/plugins/luajson.h \
	src/shell/plugins/luanatives.c src/shell/plugins/luanatives.h \
	src/shell/plugins/memory.c \
	src/shell/plugins/oom.c \
	src/shell/plugins/options.c \
	src/shell/plugins/outfile.c src/shell/plugins/outfile.h \
	src/shell/plugins/output.c \
	src/shell/plugins/plan.h \
	src/shell/plugins/pmi/barrier.c \
	src/shell/plugins/pmi/simple.c \
	src/shell/plugins/pmi/spawn.c \
	src/shell/plugins/pmi/world.c src/shell/plugins/pmi/world.h \
	src/shell/plugins/pmix/caller.c src/shell/plugins/pmix/caller.h \
	src/shell/plugins/pmix/collective.c \
	src/shell/plugins/pmix/layout.c \
	src/shell/plugins/pmix/library.c src/shell/plugins/pmix/library.h \
	src/shell/plugins/pmix/modex.c \
	src/shell/plugins/pmix/names.c \
	src/shell/plugins/pmix/pmix.c \
	src/shell/plugins/pmix/relay.c src/shell/plugins/pmix/relay.h \
	src/shell/plugins/pmix/server.c src/shell/plugins/pmix/server.h \
	src/shell/plugins/pmix/tap.c src/shell/plugins/pmix/tap.h \
	src/shell/plugins/proctable.c \
	src/shell/plugins/pty.c \
	src/shell/plugins/rlimit.c \
	src/shell/plugins/share.c \
	src/shell/plugins/signal.c \
	src/shell/plugins/stage.c \
	src/shell/plugins/tmpdir.c \
	src/shell/program.c src/shell/program.h \
	src/shell/runner.c src/shell/runner.h \
	src/shell/script.c src/shell/script.h \
	src/shell/shell.c src/shell/shell.h \
	src/shell/template.c src/shell/template.h \
	src/shell/tether.c src/shell/tether.h \
	src/shell/usage.c src/shell/usage.h
src_shell_flux_shell_LDADD = $(QUICK_LIBS) $(LUA_LIBS)

EXTRA_DIST += src/shell/plugins/api.lua
BUILT_SOURCES += src/shell/plugins/api.inc
CLEANFILES += src/shell/plugins/api.inc
src/shell/plugins/api.inc: src/shell/plugins/api.lua
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(SED) -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' $< >$@
