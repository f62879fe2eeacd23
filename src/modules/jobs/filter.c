#include "modules/jobs/filter.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

enum operation { AND, OR, NOT, USERID, NAME, STATES, RESULTS, OPERATIONS };

static const char *const operation_names[] = {
    "and", "or", "not", "userid", "name", "states", "results"};

struct filter {
    enum operation operation;
    json_t *values;
    int mask;                 /* STATES and RESULTS */
    struct filter **operands; /* AND, OR and NOT */
    size_t count;
};

DEFINE_AUTO(filter, struct filter *, filter_destroy)

void filter_destroy(struct filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->count; i++)
        filter_destroy(filter->operands[i]);
    free(filter->operands);
    json_decref(filter->values);
    free(filter);
}

static int add_value(struct filter *filter, json_t *value, struct error *err)
{
    const char *name = json_string_value(value);
    bool valid;

    if (filter->operation <= NOT) {
        struct filter *operand = filter_create(value, err);
        if (!operand)
            return -1;
        filter->operands =
            xgrow(filter->operands, filter->count, sizeof(struct filter *));
        filter->operands[filter->count++] = operand;
        return 0;
    }
    if (filter->operation == USERID || filter->operation == NAME) {
        valid =
            filter->operation == NAME ? name != NULL : json_is_integer(value);
    } else {
        int mask = !name ? (int)json_integer_value(value)
                   : filter->operation == STATES ? job_states_decode(name)
                                                 : job_results_decode(name);
        valid = mask || json_is_integer(value);
        filter->mask |= mask;
    }
    return valid ? 0
                 : fail(err, "the constraint %s has a bad value",
                        operation_names[filter->operation]);
}

struct filter *filter_create(json_t *constraint, struct error *err)
{
    AUTO(filter) struct filter *filter = xcalloc(1, sizeof(*filter));
    const char *name = json_object_iter_key(json_object_iter(constraint));
    size_t index;
    json_t *value;

    if (!constraint || (json_is_object(constraint) && !name))
        return STEAL(filter); /* an AND of nothing */
    filter->values =
        name ? json_incref(json_object_get(constraint, name)) : NULL;
    if (!name || json_object_size(constraint) > 1 ||
        !json_is_array(filter->values))
        return fail_null(err, "a constraint must be {OPERATOR: [VALUE, ...]}");
    while (!streq(name, operation_names[filter->operation]))
        if (++filter->operation == OPERATIONS)
            return fail_null(err, "the constraint %s is not supported", name);
    json_array_foreach (filter->values, index, value)
        if (add_value(filter, value, err) < 0)
            return NULL;
    return STEAL(filter);
}

static bool has_value(const struct filter *filter, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(filter->values); i++)
        if (json_equal(json_array_get(filter->values, i), wanted))
            return true;
    return false;
}

static bool has_name(const struct filter *filter, const struct job *job)
{
    AUTO(free) char *name = jobspec_name(&job->spec->parsed, job->cc);
    AUTO(json) json_t *value = json_string(name);

    return has_value(filter, value);
}

static bool any_operand_is(bool wanted, const struct filter *filter,
                           const struct job *job)
{
    for (size_t i = 0; i < filter->count; i++)
        if (filter_matches(filter->operands[i], job) == wanted)
            return true;
    return false;
}

bool filter_matches(const struct filter *filter, const struct job *job)
{
    switch (filter->operation) {
    case OR:
        return filter->count == 0 || any_operand_is(true, filter, job);
    case NOT:
        return any_operand_is(false, filter, job);
    case USERID:
        return has_value(filter, history_value(&job->history, EVENT_SUBMIT,
                                               "userid")) ||
               json_integer_value(json_array_get(filter->values, 0)) ==
                   USERID_UNKNOWN;
    case NAME:
        return has_name(filter, job);
    case STATES:
        return filter->mask & job->history.state;
    case RESULTS:
        return filter->mask & history_result(&job->history);
    default:
        return !any_operand_is(false, filter, job);
    }
}

int filter_states(const struct filter *filter)
{
    bool either = filter->operation == OR && filter->count > 0;
    int states = either ? 0 : JOB_ACTIVE | JOB_INACTIVE;

    if (filter->operation == STATES)
        return filter->mask;
    if (filter->operation == RESULTS)
        return JOB_INACTIVE;
    for (size_t i = 0; filter->operation != NOT && i < filter->count; i++) {
        int more = filter_states(filter->operands[i]);
        states = either ? states | more : states & more;
    }
    return states;
}
