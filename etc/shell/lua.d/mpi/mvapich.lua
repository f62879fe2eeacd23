-- MVAPICH speaks PMI-1, so its tasks need not be told of PMIx.
shell.options.pmi = shell.options.pmi or "simple"
