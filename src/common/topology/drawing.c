#include "common/topology/drawing.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

/* A task's binding in words.  Each is NULL if it does not apply. */
struct words {
    char *cores, *threads;
};

static void auto_words(struct words *words)
{
    free(words->cores);
    free(words->threads);
}

static struct words put_in_words(const struct placement *placement, int rank)
{
    const struct hardware *hardware =
        placement_hardware(placement, placement->tasks[rank].host);
    const struct idset threads = placement_threads(placement, rank);
    AUTO(idset) struct idset cores = {0}, whole = {0};

    hardware_find_objects(hardware, LEVEL_CORE, &threads, &cores);
    hardware_find_threads(hardware, &cores, &whole);
    return (struct words){
        idset_empty(&cores) ? NULL : idset_encode(&cores),
        idset_equal(&whole, &threads) ? NULL : idset_encode(&threads)};
}

char *drawing_json(const struct placement *placement)
{
    struct buffer text = {0};

    buffer_printf(&text, "{\"tasks\":[");
    for (int rank = 0; rank < placement->ntasks; rank++) {
        AUTO(words) struct words words = put_in_words(placement, rank);
        AUTO(json) json_t *task =
            xpack("{s:i s:o s:s? s:s*}", "rank", rank, "host",
                  json_text(placement->hosts[placement->tasks[rank].host].name),
                  "cores", words.cores, "hwthreads", words.threads);
        AUTO(free) char *item = json_print(task);
        buffer_printf(&text, "%s%s", rank ? "," : "", item);
    }
    buffer_printf(&text, "]}\n");
    return buffer_finish(&text);
}

static char *describe_cores(const struct placement *placement, int rank)
{
    AUTO(words) struct words words = put_in_words(placement, rank);

    if (words.threads)
        return xasprintf("%s (hwthread %s)", words.cores, words.threads);
    return xstrdup(words.cores ? words.cores : "unbound");
}

static bool starts_anew(const struct objects *objects, int thread)
{
    return objects->of_thread[thread] != objects->of_thread[thread - 1];
}

static void draw_cores(struct buffer *text, const struct placement *placement,
                       int rank)
{
    int host = placement->tasks[rank].host;
    const struct objects *levels = placement_hardware(placement, host)->levels;
    const struct idset threads = placement_threads(placement, rank);
    const struct idset *offered = placement->hosts[host].cores;

    buffer_add_text(text, "[");
    for (int core = 0; core < levels[LEVEL_CORE].count; core++) {
        struct idset_range own = levels[LEVEL_CORE].threads[core];
        int bound = 0;
        for (int thread = own.first; thread <= own.last; thread++)
            bound += idset_has(&threads, thread);
        if (core > 0 && starts_anew(&levels[LEVEL_PACKAGE], own.first))
            buffer_add_text(text, "][");
        else if (core > 0 && starts_anew(&levels[LEVEL_NUMA], own.first))
            buffer_add_text(text, "|");
        buffer_append(text,
                      bound > own.last - own.first           ? "#"
                      : bound > 0                            ? "+"
                      : !offered || idset_has(offered, core) ? "."
                                                             : "-",
                      1);
    }
    buffer_add_text(text, "]\n");
}

char *drawing_text(const struct placement *placement)
{
    int rank_width = MAX(snprintf(NULL, 0, "%d", placement->ntasks - 1), 4);
    int host_width = 4, cores_width = 5;
    struct buffer text = {0};

    for (int rank = 0; rank < placement->ntasks; rank++) {
        const char *host = placement->hosts[placement->tasks[rank].host].name;
        AUTO(free) char *cores = describe_cores(placement, rank);
        host_width = MAX(host_width, (int)strlen(host));
        cores_width = MAX(cores_width, (int)strlen(cores));
    }
    buffer_printf(&text, "%*s  %-*s  %-*s  PACKAGES\n", rank_width, "RANK",
                  host_width, "HOST", cores_width, "CORES");
    for (int rank = 0; rank < placement->ntasks; rank++) {
        AUTO(free) char *host =
            text_printable(placement->hosts[placement->tasks[rank].host].name);
        AUTO(free) char *cores = describe_cores(placement, rank);
        buffer_printf(&text, "%*d  %-*s  %-*s  ", rank_width, rank, host_width,
                      host, cores_width, cores);
        draw_cores(&text, placement, rank);
    }
    return buffer_finish(&text);
}
