/* Compares the mapper with PRRTE's answers in placements.tsv, or in the file
 * that is named, which t/lib/ask-prterun.py can make. */
#include "check.h"

#include "placing.h"

static const char *path = SOURCEDIR "/t/unit/placements.tsv";

static const char *next_option(char **row)
{
    const char *value = strsep(row, "\t");

    return *value ? value : NULL;
}

/* Leaves *row at PRRTE's answer, and returns ours. */
static char *answer(char **row)
{
    AUTO(cluster) struct cluster cluster = {0};
    char *cores = strsep(row, "\t");
    const char *topology = strsep(&cores, "/");

    for (char *slots = strsep(row, "\t"); *slots; slots += *slots == ',')
        add_host(&cluster, topology, (int)strtol(slots, &slots, 10), cores);
    const char *map_by = next_option(row);
    const char *bind_to = next_option(row);
    json_t *options = xpack("{s:s* s:s* s:s*}", "map-by", map_by, "bind-to",
                            bind_to, "rank-by", next_option(row));
    return place(&cluster, options, strsep(row, "\t")) < 0
               ? xstrdup("refused")
               : summarize(&cluster.placement);
}

static void places_as_prrte_does(void **state)
{
    AUTO(file) FILE *file = fopen(path, "re");
    AUTO(free) char *line = NULL;
    int rows = 0, differences = 0;
    size_t size = 0;

    assert_non_null(file);
    while (getline(&line, &size, file) > 0) {
        if (*line == '#')
            continue;
        AUTO(free) char *copy = xstrndup(line, strcspn(line, "\n"));
        char *theirs = copy;
        AUTO(free) char *ours = answer(&theirs);
        rows++;
        if (!streq(ours, theirs)) {
            printf("DIFFERS\t%.*s\t%s\n", (int)strcspn(line, "\n"), line, ours);
            differences++;
        }
    }
    assert_true(rows > 0);
    assert_int_equal(differences, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(places_as_prrte_does)};

    path = argc > 1 ? argv[1] : path;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
