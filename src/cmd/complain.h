/* complain.h - a command's errors.
 *
 * Unlike the libraries, a command prints and exits.  An error is one line. */
#pragma once

#include "common/base/error.h"

/* One line on stderr, after the command's name, with no control character. */
void complain(const char *format, ...) PRINTF(1);
_Noreturn void die(const char *format, ...) PRINTF(1);

/* Has that name be "flux-COMMAND" instead of "flux".  The first one stays. */
void complain_as(const char *command);

/* Has those lines name a place in a file, which is borrowed, until it is
 * NULL again. */
void complain_at(const char *place);

/* Has them start with this, which is borrowed, to erase a progress bar. */
void complain_after(const char *prelude);

/* Has this called before each is written, which may block. */
void complain_forewarning(void (*callback)(void));

/* The exit code of die from now on; at first it is 1. */
void die_with(int exit_code);

/* Dies with the error if result is negative. */
static inline void check(int result, const struct error *err)
{
    if (result < 0)
        die("%s", err->text);
}
