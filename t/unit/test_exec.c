/* The exec module of rank 1, a leaf, with a stand-in for its broker and for its
 * warm shell. */
#include "check.h"

#include "common/message/exec.h"
#include "modules/exec/warm.h"

extern const struct module_type exec_module;

static const struct exec_key key = {.id = 7};

static void *exec;
static struct strv upward, to_shell; /* the topics that it has sent */
static void (*shell_died)(void *arg, const char *how);

struct ev_loop *module_loop(struct module *module)
{
    return EV_DEFAULT;
}

uint32_t module_rank(struct module *module)
{
    return 1;
}

const char *module_attr(struct module *module, const char *name)
{
    return "n[0-1]";
}

const struct idset *module_reach(struct module *module)
{
    static const struct idset none;
    return &none;
}

void module_log(struct module *module, int level, const char *format, ...)
{
}

void module_send(struct module *module, struct msg *msg)
{
    strv_add(&upward, msg->topic);
    msg_unref(msg);
}

void module_fan_out(struct module *module, struct msg *notice,
                    const struct idset *ranks)
{
}

struct call *module_call(struct module *module, struct msg *request,
                         reply_fn *callback, void *arg)
{
    msg_unref(request);
    return NULL;
}

struct warm *warm_create(struct module *module,
                         void (*died)(void *arg, const char *how), void *arg)
{
    shell_died = died;
    return NULL;
}

int warm_start(struct warm *warm, struct error *error)
{
    return 0;
}

void warm_sync(struct warm *warm, struct msg *sync)
{
}

void warm_send(struct warm *warm, struct msg *msg)
{
    strv_add(&to_shell, msg->topic);
}

static const struct handler *find(const struct handler *table,
                                  const char *topic)
{
    while (table->topic && !streq(table->topic, topic))
        table++;
    return table->topic ? table : NULL;
}

static void hear(const char *topic, const char *json)
{
    AUTO(msg) struct msg *msg = exec_notice(1, topic, key, parse(json));
    const struct handler *handler =
        find(exec_module.handlers, topic) ?: find(exec_module.parts[0], topic);

    assert_ok(handler ? handler->handle(exec, msg, &err)
                      : fail(&err, "no handler for %s", topic));
}

static char *take(struct strv *topics)
{
    char *text = strv_join(topics, " ");

    strv_clear(topics);
    return text;
}

#define START "{'ranks':'1', 'nnodes':1, 'sequence':3, 'ticket':2}"

static int set_up(void **state)
{
    exec = exec_module.load(NULL, &err);
    hear(EVENT_ONLINE, "{'ranks':'0-1', 'joined':'1', 'dead':''}");
    hear("exec.sync", "{'ranks':'1', 'sequence':1}");
    hear("exec.start", START);
    assert_text(take(&to_shell), "exec.start");
    return 0;
}

static int tear_down(void **state)
{
    exec_module.unload(exec);
    strv_clear(&upward);
    strv_clear(&to_shell);
    return 0;
}

static void a_late_copy_of_a_start_does_not_reach_the_next_shell(void **state)
{
    shell_died(exec, "was killed");
    assert_text(take(&upward), "job-exec.exception exec.exited");
    hear("exec.start", START);
    assert_text(take(&to_shell), "");
}

static void a_late_copy_does_not_revive_a_step_that_has_ended(void **state)
{
    hear("exec.exited",
         "{'ranks':'1', 'code':0, 'usage':{'max_rss':0, 'cpu_time':0}}");
    assert_text(take(&upward), "exec.exited");
    hear("exec.start", START);
    shell_died(exec, "was killed");
    assert_text(take(&upward), "");
}

static void a_new_round_does_reach_it(void **state)
{
    shell_died(exec, "was killed");
    hear("exec.start", "{'ranks':'1', 'nnodes':1, 'sequence':4, 'round':4}");
    assert_text(take(&to_shell), "exec.start");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_late_copy_of_a_start_does_not_reach_the_next_shell),
        FRESH(a_late_copy_does_not_revive_a_step_that_has_ended),
        FRESH(a_new_round_does_reach_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
