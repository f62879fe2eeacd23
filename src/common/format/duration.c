#include "common/format/duration.h"

#include <math.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

static const struct {
    const char *suffix;
    double seconds;
} units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 1e-3}};

/* A number with no unit counts this many seconds. */
static int decode_in(const char *text, double unit, double *seconds,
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
    return decode_in(text, 1, seconds, err);
}

/* Slurm's forms are told apart by their separators. */
static bool decode_clock(const char *text, double *seconds)
{
    static const struct {
        const char *separators;
        double units[4];
    } forms[] = {
        {":", {60, 1}},
        {"::", {3600, 60, 1}},
        {"-", {86400, 3600}},
        {"-:", {86400, 3600, 60}},
        {"-::", {86400, 3600, 60, 1}},
    };
    char separators[5] = "";
    double numbers[4] = {0};

    for (size_t i = 0;; i++) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 9 || i == ARRAY_SIZE(numbers))
            return false;
        numbers[i] = (double)strtol(text, NULL, 10);
        if (!(separators[i] = text[digits]))
            break;
        text += digits + 1;
    }
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if (!streq(separators, forms[i].separators))
            continue;
        *seconds = 0;
        for (size_t j = 0; j < ARRAY_SIZE(numbers); j++)
            *seconds += numbers[j] * forms[i].units[j];
        return true;
    }
    return false;
}

int duration_decode_limit(const char *text, double *seconds, struct error *err)
{
    if (!decode_clock(text, seconds) && decode_in(text, 60, seconds, NULL) < 0)
        return fail(err,
                    "'%s' is not a duration (write minutes, or like 30s, "
                    "1.5h, 1:30:00 or 2-12:00:00)",
                    text);
    if (isinf(*seconds))
        *seconds = 0;
    return 0;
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

char *duration_encode_clock(double seconds)
{
    long long whole = llround(fmin(fmax(seconds, 0), 1e18));

    return xasprintf("%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60,
                     whole % 60);
}
