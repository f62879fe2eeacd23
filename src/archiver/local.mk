helper_PROGRAMS += src/archiver/flux-archiver
src_archiver_flux_archiver_SOURCES = \
	src/archiver/archiver.h src/archiver/main.c \
	src/archiver/pack.c src/archiver/unpack.c
src_archiver_flux_archiver_CFLAGS = $(AM_CFLAGS) $(ARCHIVE_CFLAGS)
src_archiver_flux_archiver_LDADD = $(COMMON_LIBS) $(ARCHIVE_LIBS)
