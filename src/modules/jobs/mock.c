#include "modules/jobs/mock.h"

#include <math.h>
#include <sys/wait.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/format/duration.h"
#include "common/format/ensemble.h"

struct mock {
    struct module *module;
    struct exec_key key;
    double duration;
    int wait_status;
    ev_timer timer;
};

bool mock_is_asked(const struct jobspec *jobspec)
{
    return json_path_get(jobspec->system, "exec.test") != NULL;
}

bool mock_is_needed(struct module *module, const struct idset *ranks)
{
    return idset_next(ranks, (int)module_size(module) - 1) != IDSET_NONE;
}

static int decode(struct mock *mock, const struct jobspec *jobspec, int cc,
                  struct error *err)
{
    AUTO(free) char *text =
        ensemble_string(jobspec, "exec.test.run_duration", cc);
    json_t *duration = NULL;

    if (!mock_is_asked(jobspec))
        return fail(err, "its nodes are simulated, so it needs "
                         "--setattr=system.exec.test.run_duration=TIME");
    if (json_take_apart(json_path_get(jobspec->system, "exec.test"),
                        "attributes.system.exec.test", err, "{s?o s?i !}",
                        "run_duration", &duration, "wait_status",
                        &mock->wait_status) < 0)
        return -1;
    mock->duration = duration ? json_number_value(duration) : 0;
    if (text && duration_decode(text, &mock->duration, err) < 0)
        return fail(err, "exec.test.run_duration: %s", err->text);
    if (mock->duration < 0 || (duration && !text && !json_is_number(duration)))
        return fail(
            err, "exec.test.run_duration must be a duration, like 1.5s or 1h");
    return 0;
}

int mock_check(const struct jobspec *jobspec, int cc, struct error *err)
{
    return mock_is_asked(jobspec) ? decode(&(struct mock){0}, jobspec, cc, err)
                                  : 0;
}

static void end(struct mock *mock, int wait_status)
{
    struct exec_result result = {process_exit_code(wait_status)};

    ev_timer_stop(module_loop(mock->module), &mock->timer);
    module_send(mock->module, exec_notice(0, "job-exec.exited", mock->key,
                                          exec_result_encode(result)));
}

static void on_time(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct mock *mock = timer->data;
    end(mock, mock->wait_status);
}

struct mock *mock_start(struct module *module, struct exec_key key,
                        const struct jobspec *jobspec, int cc)
{
    struct mock *mock = xmalloc(sizeof(*mock));
    struct error err;

    *mock = (struct mock){module, key};
    if (decode(mock, jobspec, cc, &err) < 0) {
        module_send(module, exec_exception(key, "exec", 1, err.text));
        end(mock, W_EXITCODE(1, 0));
        return mock;
    }
    module_send(module, exec_notice(0, "job-exec.started", key, NULL));
    ev_timer_init(&mock->timer, on_time, mock->duration, 0);
    mock->timer.data = mock;
    if (mock->duration > 0 && !isinf(mock->duration)) {
        ev_now_update(module_loop(module));
        ev_timer_start(module_loop(module), &mock->timer);
    }
    return mock;
}

void mock_destroy(struct mock *mock)
{
    if (mock)
        ev_timer_stop(module_loop(mock->module), &mock->timer);
    free(mock);
}

void mock_order(struct mock *mock, json_t *json)
{
    int signum = (int)json_integer_value(json_object_get(json, "signum"));

    if (signum > 0)
        end(mock, W_EXITCODE(0, signum));
    json_decref(json);
}
