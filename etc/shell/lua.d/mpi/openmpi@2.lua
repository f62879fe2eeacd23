-- Open MPI 2 expects Flux to offer PMI-1 alone, through libpmi.so.
shell.options.pmi = shell.options.pmi or "simple"
