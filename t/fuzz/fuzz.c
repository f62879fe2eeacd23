#include "fuzz.h"

#include <sys/mman.h>

const struct fuzz_target *fuzz_target(size_t index)
{
    static const struct fuzz_target *const tables[] = {
        protocol_targets, resource_targets, job_targets, template_targets};

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        for (const struct fuzz_target *each = tables[i]; each->name; each++)
            if (index-- == 0)
                return each;
    return NULL;
}

void fuzz_run(const struct fuzz_target *target, const void *data, size_t size)
{
    AUTO(blob) struct blob *input = blob_create(data, size);

    if (target->bytes) {
        target->bytes(input);
    } else if (target->text) {
        target->text(input->data);
    } else if (target->json) {
        AUTO(json) json_t *json = json_loads(input->data, 0, NULL);
        if (json)
            target->json(json);
    } else {
        AUTO(fd) int fd = memfd_create("input", 0);
        AUTO(free) char *path = xasprintf("/proc/self/fd/%d", fd);
        ssize_t written = write(fd, data, size);
        assert(written == (ssize_t)size);
        target->file(path);
    }
}
