helper_PROGRAMS += src/topology/flux-topology
src_topology_flux_topology_SOURCES = src/topology/main.c
src_topology_flux_topology_LDADD = $(COMMON_LIBS) $(HWLOC_LIBS)
