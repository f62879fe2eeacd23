#include "common/format/hostlist.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"

enum { MAX_DIGITS = 18 }; /* which always fit in a long long */

static const char too_many[] = "it has too many hosts";
#define BAD_BRACKETS "write it like node[0-3,7]"

/* A name around its number, whose digits are padded to `width`. */
struct pattern {
    const char *prefix, *suffix;
    int prefix_size, suffix_size, width;
};

static int plain_size(const char *text)
{
    int size = 0;

    while (text[size] > ' ' && text[size] < 0x7f && !strchr("[],", text[size]))
        size++;
    return size;
}

/* The functions that read return NULL, or what is wrong with the text. */

static const char *read_number(const char **text, long long *number)
{
    size_t digits = strspn(*text, "0123456789");

    if (digits == 0)
        return BAD_BRACKETS;
    if (digits > MAX_DIGITS)
        return "a number is too large";
    *number = strtoll(*text, NULL, 10);
    *text += digits;
    return NULL;
}

/* The width that the number's leading zeros ask for; 0 if it has none. */
static int padding(const char *text)
{
    return *text == '0' ? (int)strspn(text, "0123456789") : 0;
}

/* The first id's padding holds for all, but a later one may have more. */
static const char *read_ids(struct strv *hosts, const char *text,
                            struct pattern name)
{
    int least_width = padding(text);

    do {
        long long first, last;
        const char *problem;

        name.width = MAX(least_width, padding(text));

        if ((problem = read_number(&text, &first)))
            return problem;
        last = first;
        if (*text == '-' && (text++, problem = read_number(&text, &last)))
            return problem;
        if (last < first)
            return "a range must ascend";
        if (last - first >= HOSTLIST_MAX - (long long)hosts->count)
            return too_many;
        for (long long id = first; id <= last; id++)
            strv_take(hosts,
                      xasprintf("%.*s%0*lld%.*s", name.prefix_size, name.prefix,
                                name.width, id, name.suffix_size, name.suffix));
    } while (*text++ == ',');
    return text[-1] == ']' ? NULL : BAD_BRACKETS;
}

static const char *read_expression(struct strv *hosts, const char **text)
{
    struct pattern name = {.prefix = *text, .prefix_size = plain_size(*text)};
    const char *ids = NULL;

    *text += name.prefix_size;
    if (**text == '[') {
        ids = *text + 1;
        if (!(name.suffix = strchr(ids, ']')))
            return BAD_BRACKETS;
        name.suffix_size = plain_size(++name.suffix);
        *text = name.suffix + name.suffix_size;
    }
    if (**text == '[' || **text == ']')
        return BAD_BRACKETS;
    if (**text && **text != ',')
        return "a name has a space or a character that is not ASCII";
    if (name.prefix_size + name.suffix_size > HOSTLIST_NAME_MAX)
        return "a name is too long";
    if (ids)
        return read_ids(hosts, ids, name);
    if (hosts->count >= HOSTLIST_MAX)
        return too_many;
    if (name.prefix_size > 0)
        strv_take(hosts, xstrndup(name.prefix, name.prefix_size));
    return NULL;
}

int hostlist_decode(struct strv *hosts, const char *text, struct error *err)
{
    const char *next = text;

    do {
        const char *problem = read_expression(hosts, &next);
        if (problem)
            return fail_code(err, problem == too_many ? E2BIG : EINVAL,
                             "'%.200s' is not a list of hosts (%s)", text,
                             problem);
    } while (*next++);
    return 0;
}

/* Splits a name at the number that ends it; -1 if none does. */
static long long split(const char *host, struct pattern *name)
{
    int size = (int)strlen(host), start = size;

    while (start > 0 && size - start < MAX_DIGITS &&
           isdigit((unsigned char)host[start - 1]))
        start--;
    *name = (struct pattern){.prefix = host, .prefix_size = start};
    name->width = host[start] == '0' ? size - start : 0;
    return start < size ? strtoll(host + start, NULL, 10) : -1;
}

/* The number that makes host out of the pattern, or -1. */
static long long match(const char *host, const struct pattern *name)
{
    struct pattern other;
    long long id = split(host, &other);
    char digits[MAX_DIGITS + 2];

    if (id < 0 || other.prefix_size != name->prefix_size ||
        memcmp(host, name->prefix, name->prefix_size) != 0)
        return -1;
    snprintf(digits, sizeof(digits), "%0*lld", name->width, id);
    return strcmp(digits, host + name->prefix_size) == 0 ? id : -1;
}

/* Writes as many hosts as fit one expression, and returns how many. */
static size_t write_expression(struct buffer *text, char *const *hosts,
                               size_t count)
{
    struct pattern name;

    if (split(hosts[0], &name) < 0 || count < 2 || match(hosts[1], &name) < 0) {
        buffer_printf(text, "%s", hosts[0]);
        return 1;
    }
    buffer_printf(text, "%.*s", name.prefix_size, name.prefix);
    size_t i = 0;
    for (long long first; i < count && (first = match(hosts[i], &name)) >= 0;) {
        long long last = first;
        buffer_printf(text, "%c%0*lld", i ? ',' : '[', name.width, first);
        while (++i < count && match(hosts[i], &name) == last + 1)
            last++;
        if (last > first)
            buffer_printf(text, "-%0*lld", name.width, last);
    }
    buffer_printf(text, "]");
    return i;
}

char *hostlist_encode(char *const *hosts, size_t count)
{
    struct buffer text = {0};

    for (size_t i = 0; i < count;) {
        if (i > 0)
            buffer_printf(&text, ",");
        i += write_expression(&text, hosts + i, count - i);
    }
    return buffer_finish(&text);
}

static int compare(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    struct pattern x, y;
    long long m = split(a, &x), n = split(b, &y);
    int order = memcmp(a, b, MIN(x.prefix_size, y.prefix_size));

    if (order == 0)
        order = x.prefix_size - y.prefix_size;
    if (order == 0)
        order = (m > n) - (m < n);
    return order ? order : x.width - y.width;
}

void hostlist_sort(struct strv *hosts)
{
    if (hosts->count > 1)
        qsort(hosts->items, hosts->count, sizeof(*hosts->items), compare);
}
