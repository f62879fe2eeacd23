/* env.h - what `flux env` does with a command, for `flux python` too. */
#pragma once

/* Becomes the command, with this flux on PATH and on PYTHONPATH.  If that
 * fails, it complains and returns the exit code. */
int become_with_our_paths(char *const *argv);
