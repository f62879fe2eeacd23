#include "broker/boot/boot.h"

#include "broker/attrs.h"
#include "broker/boot/slurm_job.h"
#include "broker/nest/enclosure.h"
#include "common/format/hostlist.h"
#include "common/format/taskmap.h"

/* The first that applies wins. */
static const struct boot_method *const methods[] = {&boot_pmi};

int boot_join(struct broker *broker, struct error *err)
{
    const struct boot_method *method = &boot_alone;

    slurm_job_limit_gpus();
    for (size_t i = ARRAY_SIZE(methods); i-- > 0;)
        if (methods[i]->applies())
            method = methods[i];
    env_set(&broker->attrs, "broker.boot-method", method->name);
    if (method->join(broker, err) < 0)
        return -1;
    enclosure_note(broker);
    return 0;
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
