#include "cmd/support/jobstats.h"

#include "common/base/strv.h"

/* The sum of the counts with these keys, in the queues or else in all. */
static json_int_t add_up(json_t *stats, json_t *queues, const char *keys)
{
    AUTO(strv) struct strv paths = {0};
    json_int_t sum = 0;

    strv_split(&paths, keys, " ");
    for (size_t i = 0; i < paths.count; i++) {
        const char *name;
        json_t *part;
        if (!queues)
            sum += json_integer_at(stats, paths.items[i]);
        json_object_foreach (queues, name, part)
            sum += json_integer_at(part, paths.items[i]);
    }
    return sum;
}

/* A new object of their statistics, by name; NULL if none is named. */
static json_t *choose_queues(json_t *stats, json_t *names)
{
    json_t *chosen = names ? json_object() : NULL, *name, *queue;
    size_t i, j;

    json_array_foreach (names, i, name) {
        json_array_foreach (json_object_get(stats, "queues"), j, queue)
            if (json_equal(json_object_get(queue, "name"), name))
                json_object_set(chosen, json_string_value(name), queue);
        if (!json_object_get(chosen, json_string_value(name)))
            die("there is no queue '%s'", json_string_value(name));
    }
    return chosen;
}

bool job_stats_print_counts(json_t *stats, json_t *queues)
{
    json_int_t running =
        add_up(stats, queues, "job_states.run job_states.cleanup");
    json_int_t pending =
        add_up(stats, queues,
               "job_states.depend job_states.priority job_states.sched");

    printf("%lld running, %lld completed, %lld failed, %lld pending", running,
           add_up(stats, queues, "successful"),
           add_up(stats, queues, "failed canceled timeout"), pending);
    return running + pending > 0;
}

bool job_stats_print(struct cli *cli, const struct job_query *query)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "job-list.job-stats", json_object());
    json_t *stats = msg_json(response);
    AUTO(json) json_t *queues =
        choose_queues(stats, json_object_get(query->tests, "queue"));
    bool active = job_stats_print_counts(stats, queues);

    printf(", %lld inactive purged\n",
           add_up(stats, queues, "inactive_purged"));
    return active;
}
