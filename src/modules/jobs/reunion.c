#include "modules/jobs/reunion.h"

#include <sodium/randombytes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"

#define DURABLE_GRACE_S 600.0

/* Each instance with a statedir numbers its orders from the next of these. */
enum { GENERATION_BITS = 40 };

/* The inode keeps a copy of the folder from taking over the original's jobs. */
void reunion_inherit(struct jobs *jobs, json_t *noted)
{
    struct stat folder = {0};
    json_int_t generation = 0, name;

    randombytes_buf(&name, sizeof(name));
    json_unpack(noted, "{s:I s:I}", "name", &name, "generation", &generation);
    generation++;
    stat(module_attr(jobs->module, "statedir"), &folder);
    jobs->reunion.instance =
        xasprintf("%llx-%llx", name, (unsigned long long)folder.st_ino);
    jobs->last_sequence = generation << GENERATION_BITS;
    store_tell(
        jobs, store_keep(store_query(
                  "state.put", xpack("[s {s:I s:I}]", REUNION_STATE_KEY, "name",
                                     name, "generation", generation))));
}

static double timeout_s(struct jobs *jobs)
{
    return MIN(module_duration(jobs->module, "tbon.timeout"), 1e9);
}

static double grace_s(struct jobs *jobs)
{
    double set = module_duration(jobs->module, "broker.grace-period");

    return set > 0         ? MIN(set, 1e9)
           : jobs->durable ? DURABLE_GRACE_S
                           : timeout_s(jobs);
}

/* An orphan needs a timeout to notice its loss, and then a moment to attach. */
double reunion_lease_s(struct jobs *jobs)
{
    return MAX(grace_s(jobs), timeout_s(jobs)) + timeout_s(jobs) / 2;
}

/* Takes json. */
static void tell(struct jobs *jobs, const char *topic,
                 const struct idset *ranks, json_int_t sequence, json_t *json)
{
    json_object_update_new(json,
                           xpack("{s:o s:I}", "ranks", idset_to_json(ranks),
                                 "sequence", sequence));
    module_send(jobs->module, msg_notice(0, topic, json));
}

/* Returns the ids of the jobs whose tasks' end has yet to be stored. */
static json_t *repeat_steps(struct jobs *jobs, const struct idset *joined)
{
    json_t *ending = json_array();

    for (struct run *run = jobs->runs, *next; run; run = next) {
        next = run->next;
        if (run->adopted && !jobs->reunion.held) {
            json_array_append_new(ending, json_integer(run->job->id));
            adoption_finish(run);
        } else if (run->launched &&
                   idset_count_common(&run->ranks, joined) > 0) {
            if (!run->steps || run->steps->key.step > 0)
                json_array_append_new(ending, json_integer(run->job->id));
            for (struct step *step = run->steps; step; step = step->next)
                step_repeat(step);
        }
    }
    return ending;
}

static int on_online(void *self, struct msg *event, struct error *err)
{
    struct jobs *jobs = self;
    AUTO(idset) struct idset joined = {0};

    if (msg_unpack_idset(event, "joined", &joined, err) < 0)
        return -1;
    if (idset_empty(&joined))
        return 0;
    json_int_t sequence = ++jobs->last_sequence;
    tell(jobs, "exec.sync", &joined, sequence,
         xpack("{s:f s:f s:s*}", "lease", reunion_lease_s(jobs), "grace",
               grace_s(jobs), "instance", jobs->reunion.instance));
    json_t *ending = repeat_steps(jobs, &joined);
    tell(jobs, "exec.prune", &joined, sequence,
         xpack("{s:o s:b}", "ending", ending, "confirm",
               jobs->quarantines != NULL));
    jobs->reunion.held = true;
    return 0;
}

static int on_pruned(void *self, struct msg *msg, struct error *err)
{
    json_int_t sequence;
    int rank;

    if (msg_unpack(msg, err, "{s:i s:I}", "rank", &rank, "sequence",
                   &sequence) < 0)
        return -1;
    quarantine_note_pruned(self, rank, sequence);
    return 0;
}

static int on_resume(void *self, struct msg *msg, struct error *err)
{
    json_int_t output, input;
    struct step *step;
    int rank, eof;

    if (steps_find(self, msg, &step, err) < 0 ||
        msg_unpack(msg, err, "{s:i s:I s:I s:b}", "rank", &rank, "output",
                   &output, "input", &input, "eof", &eof) < 0)
        return -1;
    if (!step || !rset_find(&step->rset, rank))
        return 0;
    output_resume(step, (int)(rset_find(&step->rset, rank) - step->rset.nodes),
                  output);
    if (step->run->adopted && step->key.step == 0 && (input > 0 || eof))
        input_resume(self, step->run->job, input, eof);
    return 0;
}

const struct handler reunion_handlers[] = {
    {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
    {"job-exec.pruned", on_pruned, HANDLER_INTERNAL},
    {"job-exec.resume", on_resume, HANDLER_INTERNAL},
    {0},
};
