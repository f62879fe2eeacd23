/* input.c - a running job's standard input, from one client to every shell.
 *
 *     job-io.write  id, eof; the bytes are the bulk
 *
 * is answered when there is room for more.  Room follows the task that has read
 * most, since in many programs only one task reads at all; the others' shells
 * keep what they have not read, up to EXEC_INPUT_BACKLOG. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

struct input {
    struct module *module;
    json_int_t sent, fastest;
    json_int_t *slowest; /* by shell */
    int nshells;
    bool ended;
    struct held *writer; /* waiting for room */
};

static void drop_writer(void *arg)
{
    struct input *input = arg;
    held_release(STEAL(input->writer));
}

void input_destroy(struct input *input)
{
    if (!input)
        return;
    if (input->writer)
        module_respond_error(input->module, held_request(input->writer),
                             &(struct error){EPIPE, "the job has ended"});
    drop_writer(input);
    free(input->slowest);
    free(input);
}

static bool has_room(const struct input *input)
{
    if (input->sent - input->fastest >= EXEC_INPUT_WINDOW)
        return false;
    for (int i = 0; input->sent >= EXEC_INPUT_BACKLOG && i < input->nshells;
         i++)
        if (input->sent - input->slowest[i] >= EXEC_INPUT_BACKLOG)
            return false;
    return true;
}

static void answer_if_room(struct input *input)
{
    if (input->writer && (input->ended || has_room(input))) {
        module_respond(input->module, held_request(input->writer), NULL);
        drop_writer(input);
    }
}

static struct input *get_input(struct run *run)
{
    if (!run->input) {
        int nshells = idset_count(&run->ranks);
        run->input = xmalloc(sizeof(*run->input));
        *run->input = (struct input){
            .module = run->jobs->module,
            .slowest = xcalloc(nshells, sizeof(json_int_t)),
            .nshells = nshells,
        };
    }
    return run->input;
}

static int on_input_write(void *self, struct msg *request, struct error *err)
{
    json_int_t id;
    int eof = false;

    if (msg_unpack(request, err, "{s:I s?b}", "id", &id, "eof", &eof) < 0)
        return -1;
    struct job *job = jobs_find(self, id);
    if (!job || !job->run || !job->run->launched ||
        job->run->steps->key.step > 0)
        return fail_code(err, EPIPE, "%s: job is not running", JOBID(id));
    struct input *input = get_input(job->run);
    if (input->ended)
        return fail_code(err, EALREADY, "%s: its input has ended", JOBID(id));
    if (input->writer)
        return fail_code(err, EBUSY, "%s: another writer is waiting",
                         JOBID(id));
    if (blob_size(request->bulk) > EXEC_INPUT_WINDOW)
        return fail_code(err, EMSGSIZE, "write at most %d bytes at a time",
                         EXEC_INPUT_WINDOW);

    step_order(job->run->steps, "exec.input",
               xpack("{s:I s:b}", "offset", input->sent, "eof", eof),
               blob_ref(request->bulk));
    input->sent += (json_int_t)blob_size(request->bulk);
    input->ended = eof;
    input->writer = module_hold(input->module, request, drop_writer, input);
    answer_if_room(input);
    return 0;
}

static int on_shell_consumed(void *self, struct msg *msg, struct error *err)
{
    json_int_t fastest, slowest;
    struct step *step;
    int rank;

    if (steps_find(self, msg, &step, err) < 0 ||
        msg_unpack(msg, err, "{s:i s:I s:I}", "rank", &rank, "fastest",
                   &fastest, "slowest", &slowest) < 0)
        return -1;
    if (!step || !idset_has(&step->run->ranks, rank))
        return 0;
    struct input *input = get_input(step->run);
    json_int_t *known = &input->slowest[idset_index(&step->run->ranks, rank)];
    input->fastest = MAX(input->fastest, fastest);
    *known = MAX(*known, slowest);
    answer_if_room(input);
    return 0;
}

const struct handler input_handlers[] = {
    {"job-io.write", on_input_write},
    {"job-exec.consumed", on_shell_consumed, HANDLER_INTERNAL},
    {0},
};
