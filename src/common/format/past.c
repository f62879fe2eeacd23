#include "common/format/past.h"

#include <math.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/moment.h"

/* Some time on that day, whatever the clocks did meanwhile. */
static double days_before(double now, int days)
{
    struct tm day;

    localtime_r(&(time_t){(time_t)now}, &day);
    day.tm_mday -= days;
    day.tm_hour = 12;
    return (double)mktime(&day);
}

static bool read_age(const char *text, size_t size, double now, double *moment)
{
    AUTO(free) char *ahead = xasprintf("+%.*s", (int)size, text);
    double age;

    if (moment_decode(ahead, 0, &age, NULL) < 0)
        return false;
    *moment = now - age;
    return true;
}

/* Each form is one that lies ahead, seen from an earlier day. */
static bool read_any_form(const char *text, double now, double *moment)
{
    const char *ago = strstr(text, " ago"), *rest;
    char *end;

    if (*text == '-')
        return read_age(text + 1, strlen(text + 1), now, moment);
    if (ago && streq(ago, " ago"))
        return read_age(text, ago - text, now, moment);
    *moment = strtod(text, &end);
    if (end > text && !*end)
        return isfinite(*moment);
    if ((rest = text_after(text, "yesterday"))) {
        AUTO(free) char *today = xasprintf("today%s", rest);
        return moment_decode(today, days_before(now, 1), moment, NULL) == 0;
    }
    rest = text_after(text, "last ");
    if (strptime(rest ? rest : text, "%a", &(struct tm){0}))
        return moment_decode(rest ? rest : text, days_before(now, rest ? 8 : 7),
                             moment, NULL) == 0;
    return moment_decode(text, now, moment, NULL) == 0;
}

int past_decode(const char *text, double now, double *moment, struct error *err)
{
    if (!read_any_form(text, now, moment))
        return fail(err,
                    "'%s' is not a time (write it like -6h, yesterday, "
                    "'last monday' or '2030-06-21 08:00')",
                    text);
    return *moment > now ? fail(err, "'%s' is in the future", text) : 0;
}
