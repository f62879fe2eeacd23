#include "broker/boot/boot.h"

#include "broker/attrs.h"
#include "broker/boot/slurm_job.h"
#include "broker/nest/enclosure.h"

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
