helper_PROGRAMS += src/pmibridge/flux-pmi-bridge
src_pmibridge_flux_pmi_bridge_SOURCES = \
	src/pmibridge/backend.c src/pmibridge/backend.h \
	src/pmibridge/lend.c src/pmibridge/lend.h \
	src/pmibridge/libpmi.c \
	src/pmibridge/libpmi2.c \
	src/pmibridge/main.c \
	src/pmibridge/pmix.c
src_pmibridge_flux_pmi_bridge_LDADD = $(COMMON_LIBS)
