#include "common/topology/rankfile.h"

#include <regex.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"
#include "common/format/taskmap.h"

#define BLANK "[[:space:]]"
#define LINE_PATTERN                                                           \
    "^" BLANK "*rank" BLANK "+([0-9]+)" BLANK "*=" BLANK                       \
    "*([^[:space:]=]+)" BLANK "+slots?" BLANK "*=" BLANK                       \
    "*([^[:space:]]+)" BLANK "*$"

#define auto_regex regfree

/* Unlike an idset, the list may be in any order. */
static int read_cpus(struct idset *cpus, const char *text)
{
    AUTO(strv) struct strv ranges = {0};

    if (streq(text, "*"))
        return 0;
    strv_split(&ranges, text, ",");
    for (size_t i = 0; i < ranges.count; i++) {
        AUTO(idset) struct idset range = {0};
        if (idset_decode(&range, ranges.items[i], NULL) < 0)
            return -1;
        idset_unite(cpus, &range);
    }
    return idset_empty(cpus) ? -1 : 0;
}

/* A part ends at a semicolon, or at the comma before the next package. */
static int measure_part(const char *text)
{
    size_t size = strcspn(text, ",;");

    while (text[size] == ',') {
        size_t item = strcspn(text + size + 1, ",;");
        if (memchr(text + size + 1, ':', item))
            break;
        size += 1 + item;
    }
    return (int)size;
}

int rankfile_next_slot(const char **text, int *package, struct idset *cpus,
                       struct error *err)
{
    const char *start = *text;
    int size = measure_part(start);
    AUTO(free) char *part = xstrndup(start, size);
    char *list = part;
    const char *first = strsep(&list, ":");
    int64_t number = SLOT_NO_PACKAGE;

    *text += size + (start[size] != '\0');
    if ((list && text_to_int(first, 0, INT32_MAX, &number, NULL) < 0) ||
        read_cpus(cpus, list ? list : first) < 0)
        return fail(err,
                    "'%.*s' is neither cores like 0-3,8 nor a package and its "
                    "cores like 1:0-3",
                    size, start);
    *package = (int)number;
    return 0;
}

/* Adds to by_rank, whose keys are ranks in decimal. */
static int read_line(json_t *by_rank, const regex_t *pattern, char *line,
                     struct error *err)
{
    regmatch_t parts[4];
    int64_t rank;
    int package;

    line[strcspn(line, "#")] = '\0';
    if (!line[strspn(line, " \t\r\n")])
        return 0;
    if (regexec(pattern, line, ARRAY_SIZE(parts), parts, 0) != 0)
        return fail(err, "write each line as 'rank N=HOST slot=CORES'");
    for (size_t i = 1; i < ARRAY_SIZE(parts); i++)
        line[parts[i].rm_eo] = '\0';
    const char *host = line + parts[2].rm_so, *slots = line + parts[3].rm_so;
    if (text_to_int(line + parts[1].rm_so, 0, TASKMAP_MAX - 1, &rank, err) < 0)
        return -1;
    for (const char *rest = slots; *rest;) {
        AUTO(idset) struct idset cpus = {0};
        if (rankfile_next_slot(&rest, &package, &cpus, err) < 0)
            return -1;
    }
    AUTO(free) char *key = xasprintf("%d", (int)rank);
    if (json_object_get(by_rank, key))
        return fail(err, "rank %s has a place already", key);
    return json_object_set_new(
        by_rank, key,
        xpack("{s:o s:o}", "host", json_text(host), "cpus", json_text(slots)));
}

static json_t *put_in_order(json_t *by_rank, const char *path,
                            struct error *err)
{
    AUTO(json) json_t *places = json_array();

    do {
        AUTO(free) char *key = xasprintf("%zu", json_array_size(places));
        json_t *place = json_object_get(by_rank, key);
        if (!place)
            return fail_null(err, "%s has no line for rank %s", path, key);
        json_array_append(places, place);
    } while (json_array_size(places) < json_object_size(by_rank));
    return STEAL(places);
}

json_t *rankfile_read(const char *path, struct error *err)
{
    AUTO(file) FILE *file = fopen(path, "re");
    if (!file)
        return fail_null(err, "cannot open %s: %m", path);

    AUTO(json) json_t *by_rank = json_object();
    AUTO(regex) regex_t pattern = {0};
    AUTO(free) char *line = NULL;
    size_t size = 0;

    regcomp(&pattern, LINE_PATTERN, REG_EXTENDED | REG_ICASE);
    for (int n = 1; getline(&line, &size, file) >= 0; n++)
        if (read_line(by_rank, &pattern, text_skip_bom(line), err) < 0)
            return fail_null(err, "%s:%d: %s", path, n, err->text);
    if (ferror(file))
        return fail_null(err, "cannot read %s: %m", path);
    return put_in_order(by_rank, path, err);
}
