#include "common/format/moment.h"

#include <math.h>
#include <time.h>

#include "common/base/text.h"
#include "common/format/duration.h"

struct word {
    const char *text;
    int value;
};

/* "5 minutes", "an hour" or "90s". */
static bool read_offset(const char *text, double *seconds)
{
    static const struct word units[] = {
        {"second", 1},  {"sec", 1},     {"minute", 60},   {"min", 60},
        {"hour", 3600}, {"day", 86400}, {"week", 604800},
    };
    char *unit;
    double count = strtod(text, &unit);

    if (duration_decode(text, seconds, NULL) == 0)
        return isfinite(*seconds);
    if (text_after(text, "a ") || text_after(text, "an ")) {
        count = 1;
        unit = strchr(text, ' ');
    }
    for (size_t i = 0; unit > text && i < ARRAY_SIZE(units); i++) {
        const char *rest = text_after(unit + strspn(unit, " "), units[i].text);
        *seconds = count * units[i].value;
        if (rest && (!*rest || streq(rest, "s")))
            return isfinite(*seconds) && *seconds >= 0;
    }
    return false;
}

/* Returns what follows the day, which is all of text if it has none; NULL if
 * the calendar has no such day. */
static const char *read_day(const char *text, struct tm *day)
{
    static const char *const formats[] = {"%Y-%m-%d", "%m/%d/%Y", "%b %d, %Y",
                                          "%d %b %Y", "%b %d"};
    struct tm read = *day;
    const char *rest;

    if ((rest = text_after(text, "today")))
        return rest;
    if ((rest = text_after(text, "tomorrow"))) {
        day->tm_mday++;
        return rest;
    }
    if ((rest = strptime(text, "%a", &read))) {
        day->tm_mday += (read.tm_wday - day->tm_wday + 6) % 7 + 1;
        return rest;
    }
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        read = *day;
        if (!(rest = strptime(text, formats[i], &read)))
            continue;
        *day = read;
        timegm(&read); /* which makes 30 February a day in March */
        return read.tm_mday == day->tm_mday ? rest : NULL;
    }
    return text;
}

static bool read_time(const char *text, struct tm *day)
{
    static const struct word hours[] = {
        {"", 0},           {"midnight", 0}, {"morning", 6}, {"noon", 12},
        {"afternoon", 13}, {"evening", 18}, {"night", 21},  {"tonight", 21},
    };
    static const char *const formats[] = {"%H:%M:%S", "%H:%M", "%I:%M:%S %p",
                                          "%I:%M %p", "%I %p"};

    for (size_t i = 0; i < ARRAY_SIZE(hours); i++)
        if (streq(text, hours[i].text)) {
            day->tm_hour = hours[i].value;
            return true;
        }
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        struct tm read = *day;
        const char *rest = strptime(text, formats[i], &read);
        if (rest && !*rest) {
            *day = read;
            return true;
        }
    }
    return false;
}

static bool read_calendar(const char *text, time_t now, double *moment)
{
    struct tm day;

    localtime_r(&now, &day);
    day.tm_hour = day.tm_min = day.tm_sec = 0;
    const char *rest = read_day(text, &day);
    if (!rest)
        return false;
    rest += strspn(rest, "T, ");
    if (!read_time(text_after(rest, "at ") ? rest + strlen("at ") : rest, &day))
        return false;
    day.tm_isdst = -1;
    *moment = (double)mktime(&day);
    return true;
}

int moment_decode(const char *text, double now, double *moment,
                  struct error *err)
{
    static const char *const leads[] = {"+", "now+", "in "};
    double offset = 0;
    bool relative = streq(text, "now");

    for (size_t i = 0; !relative && i < ARRAY_SIZE(leads); i++) {
        const char *rest = text_after(text, leads[i]);
        relative = rest && read_offset(rest, &offset);
    }
    if (relative)
        *moment = now + offset;
    else if (!*text || !read_calendar(text, (time_t)now, moment))
        return fail(err,
                    "'%s' is not a time (write it like +1h, 17:30, "
                    "'tomorrow 8am' or '2030-06-21 08:00')",
                    text);
    return 0;
}
