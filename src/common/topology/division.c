#include "common/topology/division.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"

enum { HIGHEST = 8191 }; /* as in a cpu_mask */

void division_clear(struct division *division)
{
    for (size_t i = 0; i < division->nsets; i++)
        idset_clear(&division->sets[i]);
    free(division->sets);
    *division = (struct division){0};
}

/* hwloc puts a comma before each lower word of 32 bits, and may leave out one
 * that is 0. */
static bool decode_mask(struct idset *set, const char *text)
{
    int word = 0, bit = 0;

    for (const char *c = text + strlen(text); c-- > text && bit <= HIGHEST;) {
        if (*c == ',') {
            if (bit > (word += 32))
                return false;
            bit = word;
        } else if (*c == 'x' && c[-1] == '0' &&
                   (c == text + 1 || c[-2] == ',')) {
            c--;
        } else if (isxdigit((unsigned char)*c)) {
            long digit = strtol((char[]){*c, '\0'}, NULL, 16);
            for (int i = 0; i < 4; i++, bit++)
                if (digit >> i & 1)
                    idset_add(set, bit);
        } else {
            return false;
        }
    }
    return bit <= HIGHEST;
}

/* Unlike an idset, it may be in any order. */
static bool decode_list(struct idset *set, const char *text)
{
    AUTO(strv) struct strv ranges = {0};

    strv_split(&ranges, text, ", ");
    for (size_t i = 0; i < ranges.count; i++) {
        AUTO(idset) struct idset range = {0};
        if (idset_decode(&range, ranges.items[i], NULL) < 0 ||
            idset_next(&range, HIGHEST) != IDSET_NONE)
            return false;
        IDSET_FOREACH (member, &range)
            idset_add(set, member);
    }
    return true;
}

static int decode_map(struct division *division, const char *text,
                      struct error *err)
{
    AUTO(strv) struct strv entries = {0};

    strv_split(&entries, text, ";");
    if (entries.count == 0)
        return fail(err, "the map is empty (write map:SET;SET;...)");
    division->mode = DIVIDE_MAP;
    division->sets = xcalloc(entries.count, sizeof(*division->sets));
    division->nsets = entries.count;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        struct idset *set = &division->sets[i];
        if (!(text_after(entry, "0x") ? decode_mask : decode_list)(set,
                                                                   entry) ||
            idset_empty(set))
            return fail(err,
                        "'%s' in the map is neither a list like 0-3,8 nor a "
                        "mask like 0x10f",
                        entry);
    }
    return 0;
}

int division_decode(struct division *division, const char *text,
                    struct error *err)
{
    static const char *const words[] = {"on",      "off",     "per-task",
                                        "verbose", "dry-run", NULL};

    for (; *text; text += *text == ',') {
        const char *map = text_after(text, "map:");
        if (map)
            return decode_map(division, map, err);
        AUTO(free) char *word = xstrndup(text, strcspn(text, ","));
        const char *meant = text_closest(word, words);
        text += strlen(word);
        if (streq(word, "on") || streq(word, "1") || streq(word, "true"))
            division->mode = DIVIDE_ON;
        else if (streq(word, "off") || streq(word, "0") || streq(word, "false"))
            division->mode = DIVIDE_OFF;
        else if (streq(word, "per-task"))
            division->mode = DIVIDE_PER_TASK;
        else if (streq(word, "verbose"))
            division->verbose = true;
        else if (streq(word, "dry-run"))
            division->verbose = division->dry_run = true;
        else if (meant)
            return fail(err, "'%s' is not supported; did you mean %s?", word,
                        meant);
        else
            return fail(
                err,
                "'%s' is not supported (use on, off, per-task or map:LIST)",
                word);
    }
    return 0;
}

void division_share(const struct division *division, const struct idset *all,
                    int task, int ntasks, struct idset *share)
{
    if (division->mode == DIVIDE_MAP) {
        idset_assign(share, &division->sets[task % division->nsets]);
        return;
    }
    int64_t count = idset_count(all), index = 0;
    int64_t first = count * task / ntasks, end = count * (task + 1) / ntasks;
    IDSET_FOREACH (member, all) {
        if (index == first || (index > first && index < end))
            idset_add(share, member);
        index++;
    }
}
