/* arithmetic.c - the few functions of libm that the commands use.
 *
 * Loading that library would add a tenth to the time of every command.  It is
 * still linked as needed, so using another of its functions costs only time. */
#include <math.h>

double fmax(double a, double b)
{
    return a > b || isnan(b) ? a : b;
}

double fmin(double a, double b)
{
    return a < b || isnan(b) ? a : b;
}

long long llround(double value)
{
    long long whole = (long long)value;
    return whole + (long long)(2 * (value - (double)whole));
}

long lround(double value)
{
    return (long)llround(value);
}

/* From 2^52 on, every double is whole. */
double round(double value)
{
    return fabs(value) < 0x1p52 ? (double)llround(value) : value;
}
