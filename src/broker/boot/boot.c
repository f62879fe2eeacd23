#include "broker/boot/boot.h"

#include "broker/attrs.h"
#include "broker/boot/slurm_job.h"

/* The first that applies wins. */
static const struct boot_method *const methods[] = {&boot_pmi};

/* An instance is nested when its launcher is the shell of a job. */
static void note_enclosing_job(struct broker *broker)
{
    const char *id = getenv("FLUX_JOB_ID"), *uri = getenv("FLUX_URI");

    if (attrs_number(broker, "instance-level") > 0 && id && uri) {
        env_set(&broker->attrs, "jobid", id);
        env_set(&broker->attrs, "parent-uri", uri);
    }
}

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
    note_enclosing_job(broker);
    return 0;
}
