/* completion.h - what a shell offers at the Tab key, from the command tables.
 *
 *     flux --complete WORD...
 *
 * The words are those after `flux`; the last is the unfinished one.  The first
 * line of the answer is one of these, for etc/completions/flux:
 *
 *     words        each further line could replace the last word
 *     command N    another command's line starts at word N, counted from 1
 *     files, folders, signals, users    the shell knows these itself
 *
 * No answer means that there is nothing to offer. */
#pragma once

/* words ends with NULL.  It takes a second at most, and never runs ssh. */
void completion_print(char **words);
