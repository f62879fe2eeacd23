#include "cmd/mpirun/line.h"

#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/env.h"

void line_clear(struct line *line)
{
    for (size_t i = 0; i < line->count; i++) {
        strv_clear(&line->segments[i].argv);
        env_clear(&line->segments[i].env);
        strv_clear(&line->segments[i].hosts);
    }
    free(line->segments);
    env_clear(&line->env);
    request_clear(&line->placing);
    free(line->mapping);
    free(line->mapping_flag);
    strv_clear(&line->start_options);
}

void line_place(struct line *line, int key, const char *value)
{
    request_add(&line->placing, &placing_flags[key - FLAG_PLACING], value);
}

/* Returns the colon that ends it, or the NULL. */
static char **read_segment(struct line *line, struct cli *cli, char **words)
{
    line->segments =
        xgrow(line->segments, line->count, sizeof(*line->segments));
    struct segment *segment = &line->segments[line->count++];

    *segment = (struct segment){0};
    while (*words && **words == '-' && !streq(*words, "--"))
        words += options_read(line, cli, words);
    if (*words && streq(*words, "--"))
        words++;
    for (; *words && !streq(*words, ":"); words++)
        strv_add(&segment->argv, *words);
    if (segment->argv.count == 0)
        die("there is no program to run%s (see '%s --help')",
            line->count > 1 ? " after ':'" : "", cli->path);
    return words;
}

void line_read(struct line *line, struct cli *cli)
{
    char **words = cli->argv;

    line->default_hostfile = getenv_or("FLUX_HOSTFILE", NULL);
    mca_read_environment(line);
    do
        words = read_segment(line, cli, words + 1);
    while (*words);
    if (line->topology && !request_value(&line->placing, FLAG_DO_NOT_LAUNCH))
        die("--topology only simulates hosts, so it needs --do-not-launch");
}

/* Folds the older options into --map-by.  Beside one of them, "slot" and "node"
 * are only there to carry qualifiers, as in -N 2 --map-by slot:pe=4. */
static void settle_mapping(struct line *line)
{
    const char *given = request_value(&line->placing, FLAG_MAP_BY) ?: "";
    AUTO(free) char *start = xstrndup(given, strcspn(given, ":"));
    AUTO(buffer) struct buffer text = {0};

    if (line->mapping && *start && strcasecmp(start, "slot") != 0 &&
        strcasecmp(start, "node") != 0)
        die("%s and --map-by %s both say how to map; give one of them",
            line->mapping_flag, given);
    buffer_printf(&text, "%s%s", line->mapping ?: start, given + strlen(start));
    if (line->cpus_per_task)
        buffer_printf(&text, ":pe=%d", line->cpus_per_task);
    if (line->hwtcpus)
        buffer_printf(&text, ":hwtcpus");
    if (text.size > 0)
        line_place(line, FLAG_MAP_BY, buffer_string(&text));
}

/* Open MPI 4 ranks "by core" in the order of the cores. */
static void settle_ranking(struct line *line)
{
    const char *given = request_value(&line->placing, FLAG_RANK_BY) ?: "";
    AUTO(json) json_t *trial = xpack("{s:s}", "rank-by", "fill");
    const char *map_by = request_value(&line->placing, FLAG_MAP_BY);

    if (strcasecmp(given, "core") != 0)
        return;
    if (map_by)
        json_object_set_new(trial, "map-by", json_text(map_by));
    bool fills = map_policy_decode(&(struct map_policy){0}, trial, NULL) == 0;
    line_place(line, FLAG_RANK_BY, fills ? "fill" : "slot");
}

json_t *line_policy(struct line *line)
{
    struct error err;

    settle_mapping(line);
    settle_ranking(line);
    json_t *policy = placing_read(&line->placing, JOBSPEC_NO_CC, &err);
    if (!policy)
        die("%s", err.text);
    if (line->oversubscribe)
        json_object_set_new(policy, "oversubscribe", json_true());
    return policy;
}
