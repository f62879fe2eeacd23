#include "common/format/logline.h"

#include <syslog.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

static const char *const levels[] = {"emerg",   "alert",  "crit", "err",
                                     "warning", "notice", "info", "debug"};

int logline_find_level(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
        if (strcasecmp(name, levels[i]) == 0)
            return (int)i;
    return -1;
}

void logline_stamp(struct logline *entry, double timestamp, uint32_t rank,
                   const char *source)
{
    time_t seconds = (time_t)timestamp;
    struct tm utc;
    size_t size = strftime(entry->time, sizeof(entry->time), "%FT%T",
                           gmtime_r(&seconds, &utc));

    snprintf(entry->time + size, sizeof(entry->time) - size, ".%06dZ",
             (int)((timestamp - (double)seconds) * 1e6));
    snprintf(entry->rank, sizeof(entry->rank), "%u", rank);
    snprintf(entry->source, sizeof(entry->source), "%s", source);
}

/* Deployed Flux has the level above the facility, the reverse of the RFC. */
enum { LEVEL_SHIFT = 3, USER_FACILITY = 1 };

char *logline_encode(const struct logline *entry)
{
    return xasprintf("<%d>1 %s %s %s - - - %.4096s",
                     entry->level << LEVEL_SHIFT | USER_FACILITY, entry->time,
                     entry->rank, entry->source, entry->text);
}

int logline_decode(struct logline *entry, const char *line, struct error *err)
{
    char priority[4];
    int end = 0;

    sscanf(line, "<%3[0-9]>1 %31s %15s %47s %*s %*s %*s %n", priority,
           entry->time, entry->rank, entry->source, &end);
    if (end == 0)
        return fail_code(err, EPROTO, "a log entry is not an RFC 5424 line");
    entry->level = LOG_PRI(strtol(priority, NULL, 10) >> LEVEL_SHIFT);
    entry->text = line + end;
    return 0;
}

char *logline_describe(const struct logline *entry)
{
    AUTO(free) char *text =
        xasprintf("%s %s.%s[%s]: %s", entry->time, entry->source,
                  levels[entry->level], entry->rank, entry->text);

    return text_printable(text);
}
