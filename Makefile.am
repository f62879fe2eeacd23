helperdir = $(libexecdir)/flux
fluxlibdir = $(libdir)/flux
shellconfdir = $(sysconfdir)/flux/shell
flavoursdir = $(shellconfdir)/lua.d
chosenflavoursdir = $(flavoursdir)/mpi

AM_CPPFLAGS = -include config/config.h -I$(srcdir)/src -Isrc \
	$(JANSSON_CFLAGS) $(SODIUM_CFLAGS) $(HWLOC_CFLAGS) $(SQLITE_CFLAGS) \
	$(ZMQ_CFLAGS) $(LUA_CFLAGS) $(PMIX_CFLAGS:-I%=-isystem %) \
	-DPREFIX='"$(prefix)"' -DBINDIR='"$(bindir)"' -DHELPERDIR='"$(helperdir)"' \
	-DMANDIR='"$(mandir)"' \
	-DFLUXLIBDIR='"$(fluxlibdir)"' -DCONFDIR='"$(sysconfdir)/flux"' \
	-DSHELLCONFDIR='"$(shellconfdir)"' -DSOURCEDIR='"$(abs_srcdir)"'
# libev's macros need -fno-strict-aliasing.
AM_CFLAGS = -std=gnu11 -pthread -fno-strict-aliasing \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(WERROR) $(SANITIZE)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
COMMON_LIBS = src/common/libcommon.a $(JANSSON_LIBS) $(EV_LIBS) $(SODIUM_LIBS) -lm
# The same, for programs whose start is waited for: loading these two libraries
# takes a third of the time of a short command.
QUICK_LIBS = src/common/libcommon.a $(JANSSON_QUICK) $(EV_LIBS) $(SODIUM_QUICK) -lm

noinst_LIBRARIES =
helper_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md NEWS.md LICENSE LICENSE.GPL autogen.sh scripts \
	.ci/run .ci/phases.sh .clang-format .clang-tidy .luacheckrc ruff.toml

dist_shellconf_DATA = etc/shell/initrc.lua
dist_flavours_DATA = \
	etc/shell/lua.d/intel.lua etc/shell/lua.d/mpich.lua \
	etc/shell/lua.d/mvapich.lua etc/shell/lua.d/openmpi.lua
dist_chosenflavours_DATA = \
	etc/shell/lua.d/mpi/intel.lua etc/shell/lua.d/mpi/mpich.lua \
	etc/shell/lua.d/mpi/mvapich.lua etc/shell/lua.d/mpi/openmpi.lua \
	etc/shell/lua.d/mpi/openmpi@2.lua

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completions/flux

unitdir = $(prefix)/lib/systemd/system
unit_DATA = etc/flux@.service
etc/flux@.service: etc/flux@.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|@bindir[@]|$(bindir)|' $< >$@
EXTRA_DIST += etc/flux@.service.in
CLEANFILES += etc/flux@.service

include src/common/local.mk
include src/broker/local.mk
include src/shell/local.mk
include src/cmd/local.mk
include src/bindings/pmi/local.mk
include src/bindings/python/local.mk
include src/yaml/local.mk
include src/configreader/local.mk
include src/archiver/local.mk
include src/top/local.mk
include src/topology/local.mk
include src/pmibridge/local.mk
include doc/local.mk
include t/local.mk
include debian/local.mk

# A folder in EXTRA_DIST is copied whole, with what was built or cached in it.
dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name __pycache__ -o -name .deps -o -name .dirstamp \
		-o -name '*.o' \) -prune -exec rm -r {} +

# clang-tidy needs the compiler's flags, so scripts/lint runs it through here.
# Unbounded, its analyzer takes five times as long.
TIDIED = $(addprefix tidy/,$(shell cd $(srcdir) && find src t -name '*.c'))
.PHONY: tidy
tidy: $(TIDIED)
tidy/%: $(BUILT_SOURCES)
	clang-tidy --quiet $(srcdir)/$* -- -std=gnu11 -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=25000 \
		$(AM_CPPFLAGS) $$($(PKG_CONFIG) --cflags mpich ompi)
