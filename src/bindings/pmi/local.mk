# The libraries go into other people's programs.  So they have no sanitizer,
# export only their API, and keep only the common code that they call.
PMI_COMPILE = $(filter-out $(SANITIZE),$(AM_CFLAGS)) \
	-fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
PMI_LINK = $(AM_LDFLAGS) \
	-shared -Wl,-soname,$(@F) -Wl,--gc-sections -Wl,--no-undefined

noinst_LIBRARIES += src/bindings/pmi/liblink.a
src_bindings_pmi_liblink_a_CFLAGS = $(PMI_COMPILE)
src_bindings_pmi_liblink_a_SOURCES = \
	src/common/base/error.c src/common/base/text.c \
	src/common/pmi/line.c src/common/pmi/link.c

# Not in $(libdir), where they would shadow Slurm's.
fluxlib_PROGRAMS = src/bindings/pmi/libpmi.so.0 src/bindings/pmi/libpmi2.so.0

src_bindings_pmi_libpmi_so_0_CFLAGS = $(PMI_COMPILE)
src_bindings_pmi_libpmi_so_0_LDFLAGS = $(PMI_LINK)
src_bindings_pmi_libpmi_so_0_LDADD = src/bindings/pmi/liblink.a
src_bindings_pmi_libpmi_so_0_SOURCES = \
	src/bindings/pmi/clique.c src/bindings/pmi/clique.h \
	src/bindings/pmi/optional.c \
	src/bindings/pmi/pmi.c src/bindings/pmi/pmi.h

src_bindings_pmi_libpmi2_so_0_CFLAGS = $(PMI_COMPILE)
src_bindings_pmi_libpmi2_so_0_LDFLAGS = $(PMI_LINK)
src_bindings_pmi_libpmi2_so_0_LDADD = src/bindings/pmi/liblink.a
src_bindings_pmi_libpmi2_so_0_SOURCES = \
	src/bindings/pmi/pmi2.c src/bindings/pmi/pmi2.h \
	src/bindings/pmi/request.c src/bindings/pmi/request.h

PMI_SYMLINKS = src/bindings/pmi/libpmi.so src/bindings/pmi/libpmi2.so
noinst_DATA = $(PMI_SYMLINKS)
CLEANFILES += $(PMI_SYMLINKS)
$(PMI_SYMLINKS): %: %.0
	$(AM_V_GEN)ln -sf $(<F) $@

install-data-hook:
	for name in $(notdir $(PMI_SYMLINKS)); do \
		ln -sf $$name.0 '$(DESTDIR)$(fluxlibdir)'/$$name || exit; \
	done

uninstall-hook:
	for name in $(notdir $(PMI_SYMLINKS)); do \
		rm -f '$(DESTDIR)$(fluxlibdir)'/$$name; \
	done
