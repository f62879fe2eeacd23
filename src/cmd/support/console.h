/* console.h - our own terminal, while it stands in for a job's.
 *
 * A process has one, so the state is global.  Its modes are put back at exit,
 * and at any signal that is fatal and can be caught. */
#pragma once

#include <stdbool.h>

/* Makes standard input raw, if it is a terminal and we are in its foreground.
 * Returns whether it is a terminal. */
bool console_take(void);

/* Safe in any thread, and if it was never taken.  Call it before _exit. */
void console_restore(void);

/* While it is cooked, a newline that we write returns the carriage as usual. */
void console_cook(bool cooked);

/* False if there is no terminal, or it does not know. */
bool console_size(int *rows, int *columns);

/* The width of the terminal on any descriptor; 0 if that is not known. */
int console_columns(int fd);
