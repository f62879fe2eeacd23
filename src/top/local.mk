helper_PROGRAMS += src/top/flux-top
src_top_flux_top_SOURCES = \
	src/top/draw.h \
	src/top/feed.c src/top/feed.h \
	src/top/joblist.c \
	src/top/main.c \
	src/top/screen.c src/top/screen.h \
	src/top/summary.c \
	src/top/view.c src/top/view.h
src_top_flux_top_LDADD = $(COMMON_LIBS) $(NCURSES_LIBS)
