/* jobs.c - targets for the ways to ask for a job. */
#include "fuzz.h"

#include "common/format/dependency_uri.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "common/format/jobspec.h"
#include "common/format/memory.h"
#include "common/format/moment.h"
#include "common/format/sbatch.h"
#include "common/format/slice.h"

static struct error err;

static void fuzz_jobspec(json_t *json)
{
    AUTO(invocation) struct invocation invocation = {0};
    struct jobspec spec, again;

    if (jobspec_decode(&spec, json, &err) < 0 ||
        invocation_decode(&invocation, spec.invocation, &err) < 0)
        return;
    assert(spec.ntasks > 0 && spec.ntasks <= JOBSPEC_MAX_COUNT);
    assert(demand_total_slots(&spec.demand) <= JOBSPEC_MAX_COUNT);
    free(jobspec_name(&spec, 7));

    AUTO(json) json_t *copy = jobspec_for_cc(json, 7);
    int result = jobspec_decode(&again, copy, &err);
    assert(result == 0 && demand_equal(&spec.demand, &again.demand));

    AUTO(json) json_t *written =
        jobspec_encode(&spec.demand, spec.ntasks, &invocation);
    result = jobspec_decode(&again, written, &err);
    assert(result == 0 && again.ntasks == spec.ntasks &&
           again.demand.nodes == spec.demand.nodes &&
           again.demand.slots == spec.demand.slots &&
           again.demand.cores == spec.demand.cores);
}

static void fuzz_directives(const char *script)
{
    AUTO(directives) struct directives list = {0};

    if (directives_decode(&list, script, &err) < 0)
        return;
    for (size_t i = 0; i < list.count; i++)
        assert(list.items[i].line > 0 && list.items[i].words.count > 0);
}

static void fuzz_sbatch(const char *script)
{
    AUTO(sbatch) struct sbatch sbatch = {0};
    AUTO(directives) struct directives options = {0};
    struct sbatch_size size = {.gpus = -1};

    if (sbatch_decode(&sbatch, script, &err) == 0 &&
        sbatch_translate(&sbatch, "user", &options, &err) == 0 &&
        sbatch_complete_size(&sbatch, &size, &err) == 0)
        assert(size.nodes >= 0 && size.slots >= 0 && size.cores >= 0);
}

static void check_jobid(const char *text)
{
    uint64_t id, again;

    if (jobid_decode(text, &id, &err) < 0)
        return;
    for (enum jobid_form form = JOBID_F58; form <= JOBID_KVS; form++) {
        int result = jobid_decode(jobid_encode(id, form).text, &again, &err);
        assert(result == 0 && again == id);
    }
}

static void check_times(const char *text)
{
    double seconds;

    if (duration_decode(text, &seconds, &err) == 0) {
        AUTO(free) char *written = duration_encode(seconds);
        assert(seconds >= 0);
        int result = duration_decode(written, &seconds, &err);
        assert(result == 0);
    }
    if (duration_decode_limit(text, &seconds, &err) == 0)
        assert(seconds >= 0);
    if (moment_decode(text, 2e9, &seconds, &err) == 0)
        assert(!__builtin_isnan(seconds));
}

/* The short values of options. */
static void fuzz_values(const char *text)
{
    AUTO(json) json_t *dependencies = json_array();
    struct slice slice;
    int64_t number;

    check_jobid(text);
    check_times(text);
    if (memory_decode(text, &number, &err) == 0)
        assert(number >= 0 && number <= MEMORY_MAX);
    if (text_to_size(text, &number, &err) == 0)
        assert(number >= 0);
    if (slice_decode(&slice, text, &err) == 0)
        for (int n = 0; slice_index(&slice, 10, n, &number); n++)
            assert(n < 10 && number >= 0 && number < 10);
    if (dependency_uri_decode(dependencies, text, &err) == 0)
        assert(json_array_size(dependencies) > 0);
}

const struct fuzz_target job_targets[] = {
    {"jobspec", .json = fuzz_jobspec},
    {"directives", fuzz_directives},
    {"sbatch", fuzz_sbatch},
    {"values", fuzz_values},
    {0},
};
