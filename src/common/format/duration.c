#include "common/format/duration.h"

#include <math.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

static const struct {
    const char *suffix;
    double seconds;
} units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 1e-3}};

int duration_decode_in(const char *text, double unit, double *seconds,
                       struct error *err)
{
    char *suffix;
    double number = strtod(text, &suffix);
    bool known = !*suffix;

    for (size_t i = 0; !known && isfinite(number) && i < ARRAY_SIZE(units); i++)
        if ((known = streq(suffix, units[i].suffix)))
            unit = units[i].seconds;
    if (!known || suffix == text || isnan(number) || number < 0)
        return fail(
            err, "'%s' is not a duration (write it like 30s, 5m, 1.5h or 2d)",
            text);
    *seconds = number * unit;
    return 0;
}

int duration_decode(const char *text, double *seconds, struct error *err)
{
    return duration_decode_in(text, 1, seconds, err);
}

char *duration_encode(double seconds)
{
    if (isinf(seconds))
        return xstrdup("inf");
    for (size_t i = 0; units[i].seconds >= 1; i++)
        if (seconds >= units[i].seconds)
            return xasprintf("%.4g%s", seconds / units[i].seconds,
                             units[i].suffix);
    return seconds > 0 ? xasprintf("%.3fs", seconds) : xstrdup("0s");
}
