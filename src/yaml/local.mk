helper_PROGRAMS += src/yaml/flux-yaml
src_yaml_flux_yaml_SOURCES = src/yaml/main.c
src_yaml_flux_yaml_CFLAGS = $(AM_CFLAGS) $(YAML_CFLAGS)
src_yaml_flux_yaml_LDADD = $(COMMON_LIBS) $(YAML_LIBS)
