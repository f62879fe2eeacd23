helper_PROGRAMS += src/configreader/flux-config-reader
src_configreader_flux_config_reader_SOURCES = \
	src/configreader/json.c \
	src/configreader/main.c \
	src/configreader/parse.h \
	src/configreader/toml.cpp
src_configreader_flux_config_reader_CXXFLAGS = -std=c++17 -Wall -Wextra \
	$(TOML_CFLAGS) $(WERROR) $(SANITIZE)
src_configreader_flux_config_reader_LDADD = $(COMMON_LIBS) $(TOML_LIBS)
