-- MPICH 3 to 5.
shell.setenv("MPIR_CVAR_PMI_VERSION", "1", false)
