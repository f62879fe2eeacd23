#include "common/format/memory.h"

#include <ctype.h>
#include <string.h>

#include "common/base/alloc.h"

static const char units[] = "BKMGT";

/* The power of 1024, or -1. */
static int decode_unit(const char *text)
{
    const char *unit =
        strchr(units, *text ? toupper((unsigned char)*text++) : 'M');

    if (!unit || (*text && (unit == units || (strcasecmp(text, "B") != 0 &&
                                              strcasecmp(text, "iB") != 0))))
        return -1;
    return (int)(unit - units);
}

int memory_decode(const char *text, int64_t *bytes, struct error *err)
{
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    int power = decode_unit(text + digits);

    if (digits == 0 || end != text + digits || power < 0)
        return fail(
            err, "'%s' is not an amount of memory (write it like 512M or 4G)",
            text);
    number *= (double)(1LL << 10 * power);
    if (number > (double)MEMORY_MAX)
        return fail(err, "'%s' is more memory than any node has", text);
    *bytes = (int64_t)number;
    return 0;
}

char *memory_encode(int64_t bytes)
{
    double number = (double)bytes;
    const char *unit = units;

    for (; number >= 1024 && unit[1]; unit++)
        number /= 1024;
    return xasprintf("%.4g%c", number, *unit);
}
