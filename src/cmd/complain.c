#include "cmd/complain.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

/* "flux-job", for messages.  There is one command to a process. */
static char speaker[32] = "flux";
static const char *complaint_place;
static const char *complaint_prelude = "";
static void (*forewarn)(void);
static int death_code = EXIT_FAILURE;

static void say(const char *format, va_list args)
{
    AUTO(free) char *text = xvasprintf(format, args);
    AUTO(free) char *placed =
        complaint_place ? xasprintf("%s: %s", complaint_place, text) : NULL;
    AUTO(free) char *line = text_printable(placed ? placed : text);

    if (forewarn)
        forewarn();
    fflush(stdout);
    fprintf(stderr, "%s%s: %s\n", complaint_prelude, speaker, line);
}

void complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

void die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    _exit(death_code);
}

void complain_as(const char *command)
{
    if (streq(speaker, "flux"))
        snprintf(speaker, sizeof(speaker), "flux-%s", command);
}

void complain_at(const char *place)
{
    complaint_place = place;
}

void complain_after(const char *prelude)
{
    complaint_prelude = prelude;
}

void complain_forewarning(void (*callback)(void))
{
    forewarn = callback;
}

void die_with(int exit_code)
{
    death_code = exit_code;
}
