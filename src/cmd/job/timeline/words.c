#include "cmd/job/timeline/words.h"

#include <ctype.h>
#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "cmd/job/timeline/bins.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

PRINTF(1) static struct word word_printf(const char *format, ...)
{
    struct word word;
    va_list args;

    va_start(args, format);
    vsnprintf(word.text, sizeof(word.text), format, args);
    va_end(args);
    return word;
}

struct word word_count(double count)
{
    long long whole = llround(count);

    if (whole < 1000)
        return word_printf("%lld", whole);
    return word_printf("%s,%03lld", word_count(floor(round(count) / 1000)).text,
                       whole % 1000);
}

/* In a unit and the next smaller one, unless there is none of that. */
static struct word in_units(long count, long ratio, char large, char small)
{
    if (count % ratio == 0)
        return word_printf("%ld%c", count / ratio, large);
    return word_printf("%ld%c%02ld%c", count / ratio, large, count % ratio,
                       small);
}

struct word word_duration(double seconds)
{
    if (seconds < 0.001)
        return word_printf("under 1ms");
    if (seconds < 0.9995)
        return word_printf("%.0fms", seconds * 1000);
    if (seconds < MINUTE)
        return word_printf("%.3gs", seconds);
    if (round(seconds) < HOUR)
        return in_units(lround(seconds), 60, 'm', 's');
    if (round(seconds / MINUTE) * MINUTE < DAY)
        return in_units(lround(seconds / MINUTE), 60, 'h', 'm');
    return in_units(lround(seconds / HOUR), 24, 'd', 'h');
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {
        [OUTCOME_COMPLETED] = "completed", [OUTCOME_RUNNING] = "running",
        [OUTCOME_FAILED] = "failed",       [OUTCOME_TIMEOUT] = "timed out",
        [OUTCOME_CANCELED] = "canceled",   [OUTCOME_RETRIED] = "retried",
        [OUTCOME_PENDING] = "pending"};
    return names[outcome];
}

struct word word_outcome(const struct timeline *timeline, enum outcome outcome)
{
    size_t count = timeline->counts[outcome];

    return word_printf("%s %s", word_count((double)count).text,
                       outcome != OUTCOME_RETRIED ? outcome_name(outcome)
                       : count == 1               ? "retry"
                                                  : "retries");
}

double power_of_ten(double value)
{
    double power = 1;

    while (power * 10 <= fmin(value, 1e300))
        power *= 10;
    while (power > fmax(value, 1e-300))
        power /= 10;
    return power;
}

static double round_decimal(double value)
{
    double power = power_of_ten(value), digit = value / power;

    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

double round_count(double value)
{
    return round_decimal(fmax(value - 1e-3, 1));
}

double round_step(double seconds)
{
    static const int steps[] = {
        15,          30,          MINUTE,      2 * MINUTE, 5 * MINUTE,
        10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,       2 * HOUR,
        3 * HOUR,    6 * HOUR,    12 * HOUR};

    if (seconds <= 10)
        return round_decimal(fmax(seconds, 1e-3));
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
        if (seconds <= steps[i])
            return steps[i];
    return DAY * round_count(seconds / DAY);
}

struct word word_tick(double seconds, double step)
{
    if (seconds == 0)
        return word_printf("0");
    if (step >= 0.1 && step < 1)
        return word_printf("%gs", seconds);
    return step < 0.1 ? word_printf("%gms", seconds * 1000)
                      : word_duration(seconds);
}

struct word word_host(const char *host, size_t most)
{
    bool is_address = isdigit((unsigned char)*host);
    const char *end = is_address ? strchr(host, '\0') : strchrnul(host, '.');

    most = MIN(most, sizeof(struct word) - 1);
    if ((size_t)(end - host) <= most)
        return word_printf("%.*s", (int)(end - host), host);
    for (host = end - (most - 1); (*host & 0xc0) == 0x80;)
        host++;
    return word_printf("~%.*s", (int)(end - host), host);
}

struct word word_origin(const struct timeline *timeline)
{
    time_t start = (time_t)timeline->start;
    struct word word = {""};
    struct tm local;

    if (localtime_r(&start, &local))
        strftime(word.text, sizeof(word.text), "%F %T %Z", &local);
    return word;
}

char *words_headline(const struct timeline *timeline)
{
    struct word nodes = word_count(timeline->nnodes);

    if (timeline->nrows < timeline->nnodes)
        nodes = word_printf("%s of %s", word_count(timeline->nrows).text,
                            nodes.text);
    return xasprintf(
        "%s job%s on %s node%s in %s", word_count((double)timeline->njobs).text,
        plural((int64_t)timeline->njobs), nodes.text, plural(timeline->nnodes),
        word_duration(fmax(timeline->end - timeline->start, 0.001)).text);
}

static void add_use(const struct timeline *timeline, enum measure measure,
                    double count, const char *noun, struct strv *phrases)
{
    double part = series_overall(timeline, measure);

    if (part > 0)
        strv_take(phrases,
                  xasprintf("%.0f%% of %s %s%s used", 100 * part,
                            word_count(count).text, noun, plural((int)count)));
}

static int compare_doubles(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

void words_summary(const struct timeline *timeline, struct strv *phrases)
{
    size_t count = timeline->nruns;
    AUTO(free) double *waits = xcalloc(count + 1, sizeof(double));

    add_use(timeline, MEASURE_CORES, timeline->ncores, "core", phrases);
    add_use(timeline, MEASURE_GPUS, timeline->ngpus, "GPU", phrases);
    if (count == 0) {
        strv_add(phrases, "none has run");
        return;
    }
    for (size_t i = 0; i < count; i++)
        waits[i] = timeline->runs[i].waited;
    qsort(waits, count, sizeof(double), compare_doubles);
    double median = (waits[(count - 1) / 2] + waits[count / 2]) / 2;
    strv_take(phrases, xasprintf("median wait %s", word_duration(median).text));
    strv_take(phrases,
              xasprintf("longest %s", word_duration(waits[count - 1]).text));
}
