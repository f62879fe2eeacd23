#include "modules/jobs/filter.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "common/format/hostlist.h"

enum operation {
    AND,
    OR,
    NOT,
    USERID,
    NAME,
    QUEUE,
    STATES,
    RESULTS,
    HOSTS,
    RANKS,
    TIME, /* and all that follow */
};

static const char *const operation_names[] = {
    "and",        "or",      "not",      "userid",    "name",      "queue",
    "states",     "results", "hostlist", "ranks",     "t_submit",  "t_depend",
    "t_priority", "t_sched", "t_run",    "t_cleanup", "t_inactive"};

struct filter {
    enum operation operation;
    const char *name;
    json_t *values;
    struct filter **operands; /* AND, OR and NOT */
    size_t count;
    int mask;           /* STATES and RESULTS */
    json_t *hosts;      /* HOSTS: an object, as a set */
    struct idset ranks; /* RANKS */
    double time;        /* TIME */
    bool later, or_equal;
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
    json_decref(filter->hosts);
    idset_clear(&filter->ranks);
    free(filter);
}

/* Reading a constraint */

static struct filter *read_filter(json_t *constraint, struct error *err);

static int add_operand(struct filter *filter, json_t *value, struct error *err)
{
    struct filter *operand = read_filter(value, err);

    if (!operand)
        return -1;
    filter->operands =
        xgrow(filter->operands, filter->count, sizeof(struct filter *));
    filter->operands[filter->count++] = operand;
    return 0;
}

static bool add_mask(struct filter *filter, const json_t *value,
                     int (*decode)(const char *name))
{
    int mask = json_is_string(value) ? decode(json_string_value(value))
                                     : (int)json_integer_value(value);

    filter->mask |= mask;
    return mask || json_is_integer(value);
}

static bool add_hosts(struct filter *filter, const char *text)
{
    AUTO(strv) struct strv hosts = {0};

    if (hostlist_decode(&hosts, text, NULL) < 0)
        return false;
    for (size_t i = 0; i < hosts.count; i++)
        json_object_set_new(filter->hosts, hosts.items[i], json_true());
    return true;
}

static bool add_ranks(struct idset *ranks, const char *text)
{
    AUTO(idset) struct idset more = {0};

    if (idset_decode(&more, text, NULL) < 0)
        return false;
    idset_unite(ranks, &more);
    return true;
}

/* Such as ">=946713600.0". */
static bool set_time(struct filter *filter, const char *text)
{
    char *end;

    if (*text != '<' && *text != '>')
        return false;
    filter->later = *text++ == '>';
    filter->or_equal = *text == '=';
    text += filter->or_equal;
    filter->time = strtod(text, &end);
    return end > text && !*end && isfinite(filter->time) && filter->time >= 0;
}

static bool add_value(struct filter *filter, const json_t *value)
{
    const char *text = json_string_value(value);

    switch (filter->operation) {
    case USERID:
        return json_is_integer(value);
    case STATES:
        return add_mask(filter, value, job_states_decode);
    case RESULTS:
        return add_mask(filter, value, job_results_decode);
    case HOSTS:
        return text && add_hosts(filter, text);
    case RANKS:
        return text && add_ranks(&filter->ranks, text);
    case TIME:
        return text && set_time(filter, text);
    default:
        return text != NULL;
    }
}

static int set_operation(struct filter *filter, const char *name,
                         struct error *err)
{
    size_t found = 0;

    while (!streq(name, operation_names[found]))
        if (++found == ARRAY_SIZE(operation_names))
            return fail(err, "there is no constraint '%s'", name);
    filter->name = operation_names[found];
    filter->operation = MIN(found, TIME);
    if (filter->operation == HOSTS)
        filter->hosts = json_object();
    if (filter->operation == TIME && json_array_size(filter->values) != 1)
        return fail(err, "the constraint %s takes one value", name);
    return 0;
}

static struct filter *read_filter(json_t *constraint, struct error *err)
{
    AUTO(filter) struct filter *filter = xcalloc(1, sizeof(*filter));
    const char *name = json_object_iter_key(json_object_iter(constraint));
    size_t index;
    json_t *value;

    if (!constraint || json_is_null(constraint) ||
        (json_is_object(constraint) && !name))
        return STEAL(filter); /* an AND of nothing */
    filter->values =
        name ? json_incref(json_object_get(constraint, name)) : NULL;
    if (!name || json_object_size(constraint) > 1 ||
        !json_is_array(filter->values))
        return fail_null(err, "a constraint must be {OPERATOR: [VALUE, ...]}");
    if (set_operation(filter, name, err) < 0)
        return NULL;
    json_array_foreach (filter->values, index, value) {
        if (filter->operation <= NOT) {
            if (add_operand(filter, value, err) < 0)
                return NULL;
        } else if (!add_value(filter, value)) {
            AUTO(free) char *text = json_print(value);
            return fail_null(err, "the constraint %s has the bad value %s",
                             name, text);
        }
    }
    return STEAL(filter);
}

struct filter *filter_create(json_t *constraint, struct error *err)
{
    return constraint_check_size(constraint, err) < 0
               ? NULL
               : read_filter(constraint, err);
}

/* Matching */

static bool has_number(const struct filter *filter, json_int_t wanted)
{
    for (size_t i = 0; i < json_array_size(filter->values); i++)
        if (json_integer_value(json_array_get(filter->values, i)) == wanted)
            return true;
    return false;
}

static bool has_text(const struct filter *filter, const char *wanted)
{
    for (size_t i = 0; wanted && i < json_array_size(filter->values); i++)
        if (streq(json_string_value(json_array_get(filter->values, i)), wanted))
            return true;
    return false;
}

static bool has_name(const struct filter *filter, const struct job *job)
{
    AUTO(free) char *name = jobspec_name(&job->spec->parsed, job->cc);
    return has_text(filter, name);
}

static bool has_node(const struct filter *filter, const struct job *job)
{
    AUTO(rset) struct rset rset = {0};

    if (!job_resources(job) || rset_decode(&rset, job->R, NULL) < 0)
        return false;
    for (size_t i = 0; i < rset.count; i++)
        if (idset_has(&filter->ranks, rset.nodes[i].rank) ||
            json_object_get(filter->hosts, rset.nodes[i].host))
            return true;
    return false;
}

static bool has_time(const struct filter *filter, const struct job *job)
{
    AUTO(json) json_t *value = job_attr(job, filter->name);
    double time = json_number_value(value);

    return value &&
           (time == filter->time ? filter->or_equal
                                 : (time > filter->time) == filter->later);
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
        return has_number(filter, USERID_UNKNOWN) ||
               has_number(filter, json_integer_value(history_value(
                                      &job->history, EVENT_SUBMIT, "userid")));
    case NAME:
        return has_name(filter, job);
    case QUEUE:
        return has_text(filter, job_queue_name(job));
    case STATES:
        return filter->mask & job->history.state;
    case RESULTS:
        return filter->mask & history_result(&job->history);
    case HOSTS:
    case RANKS:
        return has_node(filter, job);
    case TIME:
        return has_time(filter, job);
    default:
        return !any_operand_is(false, filter, job);
    }
}

/* Narrowing a search */

int filter_states(const struct filter *filter)
{
    bool either = filter->operation == OR && filter->count > 0;
    int states = either ? 0 : JOB_ACTIVE | JOB_INACTIVE;

    if (filter->operation == STATES)
        return filter->mask;
    if (filter->operation == RESULTS)
        return filter->mask ? JOB_INACTIVE : 0;
    if (filter->operation == HOSTS || filter->operation == RANKS)
        return JOB_RUNNING | JOB_INACTIVE;
    for (size_t i = 0; filter->operation != NOT && i < filter->count; i++) {
        int more = filter_states(filter->operands[i]);
        states = either ? states | more : states & more;
    }
    return states;
}

/* Whatever happened to a job, it ended no earlier. */
void filter_bound_end(const struct filter *filter, double *earliest,
                      double *latest)
{
    if (filter->operation == TIME && filter->later)
        *earliest = MAX(*earliest, filter->time);
    else if (filter->operation == TIME && streq(filter->name, "t_inactive"))
        *latest = MIN(*latest, filter->time);
    for (size_t i = 0; filter->operation == AND && i < filter->count; i++)
        filter_bound_end(filter->operands[i], earliest, latest);
}

/* place is "RANKS HOSTS", with the ranges of RANKS in any order. */
static bool has_place(const struct filter *filter, const char *place)
{
    AUTO(free) char *ranges = xstrndup(place, strcspn(place, " "));
    AUTO(strv) struct strv parts = {0};
    AUTO(idset) struct idset ranks = {0};

    if (filter->operation == RANKS) {
        strv_split(&parts, ranges, ",");
        for (size_t i = 0; i < parts.count; i++)
            add_ranks(&ranks, parts.items[i]);
        idset_intersect(&ranks, &filter->ranks);
        return !idset_empty(&ranks);
    }
    place += strlen(ranges);
    hostlist_decode(&parts, place + strspn(place, " "), NULL);
    for (size_t i = 0; i < parts.count; i++)
        if (json_object_get(filter->hosts, parts.items[i]))
            return true;
    return false;
}

static json_t *choose_places(const struct filter *filter, json_t *rows)
{
    json_t *chosen = json_array(), *row;
    size_t index;

    json_array_foreach (rows, index, row) {
        json_t *place = json_object_get(row, "place");
        if (json_is_string(place) &&
            has_place(filter, json_string_value(place)))
            json_array_append(chosen, place);
    }
    return chosen;
}

static json_t *list_bits(int mask)
{
    json_t *bits = json_array();

    for (int bit = JOB_COMPLETED; bit <= JOB_TIMEOUT; bit <<= 1)
        if (mask & bit)
            json_array_append_new(bits, json_integer(bit));
    return bits;
}

static json_t *unite_values(const struct filter *filter, enum facet facet,
                            json_t *places)
{
    AUTO(json) json_t *all = json_array();

    for (size_t i = 0; i < filter->count; i++) {
        AUTO(json) json_t *more =
            filter_values(filter->operands[i], facet, places);
        if (!more)
            return NULL;
        json_array_extend(all, more);
    }
    return filter->count ? STEAL(all) : NULL;
}

static json_t *fewest_values(const struct filter *filter, enum facet facet,
                             json_t *places)
{
    json_t *fewest = NULL;

    for (size_t i = 0; i < filter->count; i++) {
        AUTO(json) json_t *other =
            filter_values(filter->operands[i], facet, places);
        if (other &&
            (!fewest || json_array_size(other) < json_array_size(fewest))) {
            json_decref(fewest);
            fewest = STEAL(other);
        }
    }
    return fewest;
}

json_t *filter_values(const struct filter *filter, enum facet facet,
                      json_t *places)
{
    enum operation operation = filter->operation;

    if (!(filter_states(filter) & JOB_INACTIVE))
        return json_array();
    if (operation == AND)
        return fewest_values(filter, facet, places);
    if (operation == OR)
        return unite_values(filter, facet, places);
    if (facet == FACET_PLACE && (operation == HOSTS || operation == RANKS))
        return choose_places(filter, places);
    if (facet == FACET_RESULT && operation == RESULTS)
        return list_bits(filter->mask);
    if ((facet == FACET_NAME && operation == NAME) ||
        (facet == FACET_QUEUE && operation == QUEUE) ||
        (facet == FACET_USERID && operation == USERID &&
         !has_number(filter, USERID_UNKNOWN)))
        return json_incref(filter->values);
    return NULL;
}
