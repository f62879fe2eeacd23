#include "common/format/idset.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"

void idset_clear(struct idset *set)
{
    free(set->ranges);
    *set = (struct idset){0};
}

/* The index of the first range that ends at id or later. */
static size_t search(const struct idset *set, int id)
{
    size_t low = 0, high = set->size;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct idset *set, size_t index, int first, int last)
{
    set->ranges = xgrow(set->ranges, set->size, sizeof(*set->ranges));
    memmove(&set->ranges[index + 1], &set->ranges[index],
            (set->size++ - index) * sizeof(*set->ranges));
    set->ranges[index] = (struct idset_range){first, last};
}

static void erase(struct idset *set, size_t start, size_t end)
{
    if (start == end)
        return;
    memmove(&set->ranges[start], &set->ranges[end],
            (set->size - end) * sizeof(*set->ranges));
    set->size -= end - start;
}

void idset_add_range(struct idset *set, int first, int last)
{
    size_t start = search(set, first - 1), end = start;

    while (end < set->size && set->ranges[end].first <= last + 1)
        end++;
    if (start == end) {
        insert(set, start, first, last);
        return;
    }
    set->ranges[start].first = MIN(first, set->ranges[start].first);
    set->ranges[start].last = MAX(last, set->ranges[end - 1].last);
    erase(set, start + 1, end);
}

static void remove_range(struct idset *set, int first, int last)
{
    size_t start = search(set, first);

    if (start < set->size && set->ranges[start].first < first) {
        int old_last = set->ranges[start].last;
        set->ranges[start++].last = first - 1;
        if (old_last > last)
            insert(set, start, last + 1, old_last);
    }
    size_t end = start;
    while (end < set->size && set->ranges[end].last <= last)
        end++;
    if (end < set->size)
        set->ranges[end].first = MAX(set->ranges[end].first, last + 1);
    erase(set, start, end);
}

void idset_add(struct idset *set, int id)
{
    idset_add_range(set, id, id);
}

void idset_remove(struct idset *set, int id)
{
    remove_range(set, id, id);
}

void idset_assign(struct idset *set, const struct idset *other)
{
    set->size = 0;
    idset_unite(set, other);
}

void idset_unite(struct idset *set, const struct idset *other)
{
    for (size_t i = 0; i < other->size; i++)
        idset_add_range(set, other->ranges[i].first, other->ranges[i].last);
}

void idset_subtract(struct idset *set, const struct idset *other)
{
    for (size_t i = 0; i < other->size; i++)
        remove_range(set, other->ranges[i].first, other->ranges[i].last);
}

void idset_intersect(struct idset *set, const struct idset *other)
{
    struct idset both = {0};

    for (size_t i = 0; i < set->size; i++) {
        struct idset_range mine = set->ranges[i];
        for (size_t j = search(other, mine.first);
             j < other->size && other->ranges[j].first <= mine.last; j++)
            insert(&both, both.size, MAX(mine.first, other->ranges[j].first),
                   MIN(mine.last, other->ranges[j].last));
    }
    idset_clear(set);
    *set = both;
}

bool idset_has(const struct idset *set, int id)
{
    size_t index = search(set, id);
    return index < set->size && set->ranges[index].first <= id;
}

bool idset_equal(const struct idset *a, const struct idset *b)
{
    return a->size == b->size &&
           (a->size == 0 ||
            memcmp(a->ranges, b->ranges, a->size * sizeof(*a->ranges)) == 0);
}

int idset_count(const struct idset *set)
{
    int count = 0;

    for (size_t i = 0; i < set->size; i++)
        count += set->ranges[i].last - set->ranges[i].first + 1;
    return count;
}

int idset_index(const struct idset *set, int id)
{
    int count = 0;

    for (size_t i = 0; i < set->size && set->ranges[i].first < id; i++)
        count += MIN(set->ranges[i].last, id - 1) - set->ranges[i].first + 1;
    return count;
}

int idset_next(const struct idset *set, int id)
{
    size_t index = search(set, id + 1);
    return index < set->size ? MAX(id + 1, set->ranges[index].first)
                             : IDSET_NONE;
}

/* The two sets leap over each other's gaps. */
int idset_next_common(const struct idset *a, const struct idset *b, int id)
{
    while ((id = idset_next(a, id)) != IDSET_NONE && !idset_has(b, id))
        id = idset_last_alike(b, id);
    return id;
}

int idset_count_common(const struct idset *a, const struct idset *b)
{
    int count = 0;

    for (size_t i = 0; i < a->size; i++) {
        struct idset_range mine = a->ranges[i];
        for (size_t j = search(b, mine.first);
             j < b->size && b->ranges[j].first <= mine.last; j++)
            count += MIN(mine.last, b->ranges[j].last) -
                     MAX(mine.first, b->ranges[j].first) + 1;
    }
    return count;
}

int idset_last_alike(const struct idset *set, int id)
{
    size_t index = search(set, id);

    if (index == set->size)
        return IDSET_MAX;
    struct idset_range range = set->ranges[index];
    return range.first <= id ? range.last : range.first - 1;
}

/* These two return NULL, or what is wrong with the text. */

static const char *read_id(const char **text, int *id)
{
    const char *start = *text;
    char *end;

    if (!isdigit((unsigned char)*start))
        return "write it like 0-3,7";
    unsigned long long value = strtoull(start, &end, 10);
    if (*start == '0' && end > start + 1)
        return "an id has a leading zero";
    if (value > IDSET_MAX)
        return "an id is too large";
    *id = (int)value;
    *text = end;
    return NULL;
}

static const char *read_ranges(struct idset *set, const char *text,
                               const char *end)
{
    for (int first, last = IDSET_NONE; text < end;) {
        int previous = last;
        const char *problem;

        if (previous != IDSET_NONE && *text++ != ',')
            return "write it like 0-3,7";
        if ((problem = read_id(&text, &first)))
            return problem;
        last = first;
        if (*text == '-' && (text++, problem = read_id(&text, &last)))
            return problem;
        if (first <= previous || last < first)
            return "the ids must ascend";
        idset_add_range(set, first, last);
    }
    return NULL;
}

int idset_decode(struct idset *set, const char *text, struct error *err)
{
    size_t size = strlen(text);
    bool brackets = text[0] == '[' && text[size - 1] == ']';

    set->size = 0;
    const char *problem =
        read_ranges(set, text + brackets, text + size - brackets);
    if (!problem)
        return 0;
    idset_clear(set);
    return fail(err, "'%.200s' is not a set of ids (%s)", text, problem);
}

char *idset_encode(const struct idset *set)
{
    struct buffer text = {0};

    for (size_t i = 0; i < set->size; i++) {
        struct idset_range range = set->ranges[i];
        if (i > 0)
            buffer_add_text(&text, ",");
        buffer_add_digits(&text, range.first, 10);
        if (range.last > range.first) {
            buffer_add_text(&text, "-");
            buffer_add_digits(&text, range.last, 10);
        }
    }
    return buffer_finish(&text);
}

json_t *idset_to_json(const struct idset *set)
{
    AUTO(free) char *text = idset_encode(set);
    return json_string_nocheck(text);
}
