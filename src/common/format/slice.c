#include "common/format/slice.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

/* Beyond either end of every list, which is what an omitted bound means. */
#define FAR ((int64_t)INT32_MAX + 1)

static bool read_part(const char *text, int64_t omitted, int64_t *value)
{
    *value = omitted;
    return !text || !*text ||
           text_to_int(text, -INT32_MAX, INT32_MAX, value, NULL) == 0;
}

int slice_decode(struct slice *slice, const char *text, struct error *err)
{
    size_t size = strlen(text);
    bool bracketed = size > 2 && text[0] == '[' && text[size - 1] == ']';
    AUTO(free) char *inside =
        xstrndup(text + bracketed, bracketed ? size - 2 : 0);
    char *step = inside;
    const char *start = strsep(&step, ":"), *stop = strsep(&step, ":");

    if (!stop || !read_part(step, 1, &slice->step) || slice->step == 0 ||
        !read_part(start, slice->step > 0 ? 0 : FAR, &slice->start) ||
        !read_part(stop, slice->step > 0 ? FAR : -FAR, &slice->stop))
        return fail(err, "'%s' is not a slice (write it like [0:4] or [::-1])",
                    text);
    return 0;
}

int64_t slice_reach(const struct slice *slice)
{
    bool from_front = slice->step > 0 && slice->start >= 0 && slice->stop >= 0;
    return from_front && slice->stop < FAR ? slice->stop : -1;
}

static int64_t place(const struct slice *slice, int64_t bound, int64_t length)
{
    int64_t shift = slice->step < 0 ? -1 : 0;

    bound += bound < 0 ? length : 0;
    return MAX(shift, MIN(bound, length + shift));
}

bool slice_index(const struct slice *slice, int64_t length, int64_t n,
                 int64_t *index)
{
    int64_t stop = place(slice, slice->stop, length);

    *index = place(slice, slice->start, length) + n * slice->step;
    return slice->step > 0 ? *index < stop : *index > stop;
}
