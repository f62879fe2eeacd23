#include "broker/boot/boot.h"

#include "broker/boot/config.h"
#include "broker/boot/slurm_job.h"
#include "broker/boot/ssh.h"
#include "broker/nest/enclosure.h"
#include "broker/settings.h"
#include "common/format/hostlist.h"
#include "common/format/taskmap.h"

/* The first that applies wins, and the last always does. */
#define METHODS(X)                                                             \
    X(boot_pmi)                                                                \
    X(boot_alone)

#define DECLARE(name) extern const struct boot_method name;
#define ADDRESS(name) &name,
METHODS(DECLARE)

static const struct boot_method *const methods[] = {METHODS(ADDRESS)};

static int join_by_method(struct broker *broker, struct error *err)
{
    const struct boot_method *const *method = methods;

    slurm_job_limit_gpus();
    while (method < &methods[ARRAY_SIZE(methods) - 1] && !(*method)->applies())
        method++;
    env_set(&broker->attrs, "broker.boot-method", (*method)->name);
    if ((*method)->join(broker, err) < 0)
        return -1;
    enclosure_note(broker);
    return 0;
}

/* A job inherits FLUX_CONF_DIR, whose hosts are the enclosing instance's. */
static bool config_is_inherited(const struct broker *broker)
{
    return getenv("FLUX_JOB_ID") && !env_get(&broker->attrs, "config.path") &&
           broker->config_updates.count == 0;
}

/* The configuration may shape the tree, so it is read first.  But only rank 0
 * needs it to be good, and under a launcher which that is shows only after the
 * meeting. */
int boot_join(struct broker *broker, struct error *err)
{
    struct error unread;

    if (broker->ssh) {
        if (ssh_rank(broker->ssh) == 0 && settings_read(broker, err) < 0)
            return -1;
        return ssh_join(broker->ssh, err);
    }
    bool inherited = config_is_inherited(broker);
    bool configured = settings_read(broker, &unread) == 0;
    int joined = configured && !inherited ? config_join(broker, err) : 0;
    if (joined < 0 || (!joined && join_by_method(broker, err) < 0))
        return -1;
    return configured || broker->rank > 0 ? 0 : fail(err, "%s", unread.text);
}

void boot_set_hosts(struct broker *broker, const struct strv *names,
                    const struct strv *machines)
{
    AUTO(taskmap) struct taskmap mapping = {0};
    AUTO(json) json_t *numbers = json_object(); /* by machine */

    for (size_t rank = 0; rank < machines->count; rank++) {
        const char *machine = machines->items[rank];
        if (!json_object_get(numbers, machine))
            json_object_set_new_nocheck(numbers, machine,
                                        json_integer(mapping.nnodes));
        json_t *number = json_object_get(numbers, machine);
        taskmap_append(&mapping, (int)json_integer_value(number), 1);
    }
    AUTO(free) char *hostlist = hostlist_encode(names->items, names->count);
    AUTO(json) json_t *blocks = taskmap_encode(&mapping);
    AUTO(free) char *text = json_print(blocks);
    env_set(&broker->attrs, "hostlist", hostlist);
    env_set(&broker->attrs, "broker.mapping", text);
}
