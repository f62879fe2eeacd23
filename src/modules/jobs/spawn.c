/* spawn.c - starts the tasks that a job's tasks ask for.
 *
 *     job-exec.spawn  id, attempt, step, jobspec, spare  ->  id, name
 *
 * They become a step of the job if they all fit on its unused cores, and
 * otherwise one new job.  They never wait in the queue, since their parent
 * holds its cores while it waits for them.  "spare" is the R that the asker's
 * tasks leave unused, if any.  The answer comes once they have all started.
 *
 * Parent and children block on each other's messages, so a job that fails takes
 * the jobs of its family with it.  It is attempts that are related: a retry
 * starts with no family. */
#include <signal.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"
#include "modules/jobs/queues.h"

/* A step that has yet to start, and who waits for it. */
struct birth {
    struct step *step;
    struct exec_key parent;
    struct held *held; /* NULL if the spawner has gone */
    struct birth *prev, *next;
};

struct family {
    struct rset spare; /* empty until the job's own tasks first spawn */
    json_int_t last_step;
    struct birth *births;
    struct exec_key *relatives; /* its parent and children; some have ended */
    size_t nrelatives;
};

static struct family *get_family(struct run *run)
{
    if (!run->family)
        run->family = xcalloc(1, sizeof(*run->family));
    return run->family;
}

void family_destroy(struct family *family)
{
    if (!family)
        return;
    rset_clear(&family->spare);
    free(family->relatives);
    free(family);
}

/* NULL unless it has shells, and has not been told to stop. */
static struct run *find_healthy(struct jobs *jobs, struct exec_key key)
{
    const struct job *job = jobs_find(jobs, key.id);

    return job && job->history.state == JOB_RUN &&
                   job->history.attempt == key.attempt && job->run->launched
               ? job->run
               : NULL;
}

static void add_relative(struct run *run, struct exec_key key)
{
    struct family *family = get_family(run);
    size_t kept = 0;

    for (size_t i = 0; i < family->nrelatives; i++)
        if (find_healthy(run->jobs, family->relatives[i]))
            family->relatives[kept++] = family->relatives[i];
    family->relatives = xrealloc(family->relatives, kept + 1, sizeof(key));
    family->relatives[kept] = key;
    family->nrelatives = kept + 1;
}

/* By a message, since the relative will pass it on to its own. */
void family_share_fate(struct run *run, const struct exception *exception,
                       double delay)
{
    for (size_t i = 0; run->family && i < run->family->nrelatives; i++) {
        struct run *other = find_healthy(run->jobs, run->family->relatives[i]);
        if (!other)
            continue;
        AUTO(free) char *note = xasprintf(
            "%s, its %s, failed: %s", JOBID(run->job->id),
            run->job->id < other->job->id ? "parent" : "spawned child",
            exception->note && *exception->note ? exception->note
                                                : exception->type);
        struct msg *msg =
            exec_exception(other->steps->key, "exec", exception->code, note);
        json_object_set_new(msg->json, "delay", json_real(delay));
        module_send(run->jobs->module, msg);
    }
}

/* Waiting for the start */

static void drop_spawner(void *arg)
{
    held_release(STEAL(((struct birth *)arg)->held));
}

static void await_start(struct step *step, struct exec_key parent,
                        struct msg *request)
{
    struct birth *birth = xmalloc(sizeof(*birth));

    *birth = (struct birth){step, parent};
    birth->held =
        module_hold(step->run->jobs->module, request, drop_spawner, birth);
    DL_APPEND(get_family(step->run)->births, birth);
}

static struct birth *take_birth(const struct step *step)
{
    struct family *family = step->run->family;
    struct birth *birth = NULL;

    if (family)
        DL_SEARCH_SCALAR(family->births, birth, step, step);
    if (birth)
        DL_DELETE(family->births, birth);
    return birth;
}

bool spawn_fail(struct step *step, const char *why)
{
    AUTO(free) struct birth *birth = take_birth(step);
    struct error err;

    if (!birth)
        return false;
    error_set(&err, ECHILD, "%s", why);
    if (birth->held)
        module_respond_error(step->run->jobs->module, held_request(birth->held),
                             &err);
    drop_spawner(birth);
    return true;
}

/* A task may have failed before its job had this relative. */
static void share_sentence(struct run *run)
{
    struct exception exception = {"exec"};

    if (run->sentence &&
        msg_unpack(run->sentence, NULL, "{s:s s:i}", "note", &exception.note,
                   "code", &exception.code) == 0)
        family_share_fate(
            run, &exception,
            ev_timer_remaining(module_loop(run->jobs->module), &run->doom));
}

void spawn_succeed(struct step *step)
{
    AUTO(free) struct birth *birth = take_birth(step);
    struct jobs *jobs = step->run->jobs;

    if (!birth)
        return;
    struct run *parent = find_healthy(jobs, birth->parent);
    if (birth->held)
        module_respond(
            jobs->module, held_request(birth->held),
            xpack("{s:I s:s}", "id", step->key.id, "name", step->name));
    drop_spawner(birth);
    if (!parent) {
        module_send(jobs->module,
                    exec_exception(step->key, "cancel", 0,
                                   "the job that spawned it has ended"));
    } else if (parent != step->run) {
        add_relative(parent, step->key);
        add_relative(step->run, birth->parent);
        share_sentence(parent);
        share_sentence(step->run);
    }
}

/* On the job's unused cores */

static void take_cores(struct rset_node *from, int count, struct rset *taken)
{
    struct rset_node *share = rset_add(taken, from->rank, from->host);

    idset_assign(&share->gpus, &from->gpus); /* all the job's tasks see them */
    while (count-- > 0) {
        int core = idset_next(&from->cores, IDSET_NONE);
        idset_remove(&from->cores, core);
        idset_add(&share->cores, core);
    }
}

/* From one node, if one has enough. */
static bool take_spare(struct rset *spare, int wanted, struct rset *taken)
{
    size_t first = 0;

    if (rset_count_cores(spare) < wanted)
        return false;
    while (first < spare->count &&
           idset_count(&spare->nodes[first].cores) < wanted)
        first++;
    taken->nslots = wanted;
    for (size_t i = first < spare->count ? first : 0; wanted > 0; i++) {
        int count = MIN(wanted, idset_count(&spare->nodes[i].cores));
        if (count > 0)
            take_cores(&spare->nodes[i], count, taken);
        wanted -= count;
    }
    return true;
}

void spawn_reclaim(struct step *step)
{
    for (size_t i = 0; i < step->rset.count; i++) {
        const struct rset_node *share = &step->rset.nodes[i];
        idset_unite(&rset_find(&step->run->family->spare, share->rank)->cores,
                    &share->cores);
    }
}

static bool start_as_step(struct run *run, struct spec *spec,
                          struct msg *request)
{
    struct family *family = run->family;
    struct rset rset = {.starttime = clock_wall(),
                        .expiration = run->steps->rset.expiration};

    if (!take_spare(&family->spare, spec->parsed.ntasks, &rset))
        return false;
    AUTO(json) json_t *R = rset_encode(&rset);
    struct step *step = step_create(run, ++family->last_step, rset);
    await_start(step, job_key(run->job), request);
    step_launch(step, R, spec, JOBSPEC_NO_CC);
    return true;
}

/* As a new job */

struct reservation {
    struct errand errand;
    struct msg *request;
    struct spec *spec;
    json_int_t id;
    struct exec_key parent;
    int urgency, spare_cores;
};

static void clear_reservation(struct errand *errand)
{
    struct reservation *reservation = (struct reservation *)errand;

    msg_unref(reservation->request);
    spec_unref(reservation->spec);
}

static void on_reserved(struct errand *errand, struct msg *response)
{
    const struct reservation *wish = (struct reservation *)errand;
    struct jobs *jobs = errand->jobs;
    struct error err;
    json_t *R;

    if (msg_unpack(response, &err, "{s:o}", "R", &R) < 0) {
        error_set(&err, err.code,
                  "there is no room: the job has %d unused core%s, and in the "
                  "instance %s",
                  wish->spare_cores, plural(wish->spare_cores), err.text);
        module_respond_error(jobs->module, wish->request, &err);
        return;
    }
    run_begin(jobs,
              jobs_add(jobs, wish->id, wish->spec, wish->request->userid,
                       wish->urgency),
              R);
    await_start(jobs_find(jobs, wish->id)->run->steps, wish->parent,
                wish->request);
}

/* It is in its parent's queue, and under that queue's limits. */
static int start_as_job(struct run *run, const json_t *asked,
                        struct msg *request, struct error *err)
{
    AUTO(json) json_t *jobspec = json_deep_copy(asked);
    AUTO(spec) struct spec *spec = NULL;

    if (queues_admit(run->jobs, jobspec, err) < 0 ||
        !(spec = spec_create(run->jobs, jobspec, err)))
        return fail(err, "they need a new job, but %s", err->text);
    struct reservation *wish = xmalloc(sizeof(*wish));

    *wish = (struct reservation){
        .errand = {.resume = on_reserved, .clear = clear_reservation},
        .request = msg_ref(request),
        .spec = spec_ref(spec),
        .id = jobs_next_id(run->jobs),
        .parent = job_key(run->job),
        .urgency = job_urgency(run->job),
        .spare_cores = rset_count_cores(&run->family->spare),
    };
    errand_send(run->jobs, &wish->errand,
                msg_request(0, "sched.reserve",
                            xpack("{s:I s:I s:o}", "id", wish->id, "parent",
                                  wish->parent.id, "demand",
                                  demand_encode(&spec->parsed.demand))));
    return 0;
}

static void inherit(json_t *jobspec, const struct job *parent)
{
    static const char *const keys[] = {"queue", "constraints", "files"};

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        json_object_set(json_path_get(jobspec, "attributes.system"), keys[i],
                        json_object_get(parent->spec->parsed.system, keys[i]));
}

int on_spawn(void *self, struct msg *request, struct error *err)
{
    json_t *jobspec, *spare = NULL;
    struct step *asker;

    if (steps_find(self, request, &asker, err) < 0 ||
        msg_unpack(request, err, "{s:o s?o}", "jobspec", &jobspec, "spare",
                   &spare) < 0)
        return -1;
    if (!asker || !find_healthy(self, asker->key))
        return fail_code(err, ESRCH, "the job is ending");
    inherit(jobspec, asker->run->job);
    AUTO(spec) struct spec *spec = spec_create(self, jobspec, err);
    struct family *family = get_family(asker->run);
    if (!spec)
        return -1;
    if (spare && family->spare.count == 0 &&
        rset_decode(&family->spare, spare, err) < 0) {
        rset_clear(&family->spare);
        return -1;
    }
    return start_as_step(asker->run, spec, request)
               ? 0
               : start_as_job(asker->run, jobspec, request, err);
}
