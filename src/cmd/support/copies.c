#include "cmd/support/copies.h"

#include "common/format/ensemble.h"

static _Noreturn void refuse(const char *name, const struct error *err)
{
    die("%s%s%s", name ? name : "", name ? ": " : "", err->text);
}

void copies_read(struct idset *copies, const struct request *request,
                 const char *name)
{
    const char *cc = request_value(request, FLAG_CC);
    const char *bcc = request_value(request, FLAG_BCC);
    struct error err;

    if (cc && bcc)
        die("--cc does not go with --bcc");
    if ((cc || bcc) && jobspec_decode_copies(copies, cc ? cc : bcc, &err) < 0) {
        error_set(&err, err.code, "--%s: %s", cc ? "cc" : "bcc", err.text);
        refuse(name, &err);
    }
}

/* Whether the option's value is only passed on, so that the broker can as well
 * put in each copy's number as we can. */
static bool is_passed_on(const struct given *given)
{
    const char *value = given->value;

    switch (given->flag->key) {
    case FLAG_ENV:
    case 'o':
    case 'S': /* not in the name, and not in a file's */
        return !strchr("-^/", *value) &&
               strcspn(value, "=") < strcspn(value, "{");
    case FLAG_CWD:
    case FLAG_ERROR:
    case FLAG_INPUT:
    case FLAG_JOB_NAME:
    case FLAG_LOG:
    case FLAG_LOG_STDERR:
    case FLAG_OUTPUT:
        return true;
    default:
        return false;
    }
}

void copies_make_order(struct order *order, const struct request *request,
                       int cc, const char *name)
{
    struct error err;

    if (order_make(order, request, cc, &err) < 0)
        refuse(name, &err);
    if (request_value(request, FLAG_BCC))
        ensemble_make_blind(order->jobspec);
}

bool copies_share_order(struct order *order, const struct request *request,
                        const struct idset *copies, const char *name)
{
    AUTO(order) struct order model = {0};
    int first = copies_first(copies);
    bool varies = false;
    struct error err;

    copies_make_order(order, request, first, name);
    for (size_t i = 0; i < request->count; i++) {
        const struct given *given = &request->given[i];
        AUTO(free) char *own = jobspec_expand_cc(given->value, first);
        if (streq(own, given->value))
            continue;
        if (!is_passed_on(given))
            return false;
        varies = true;
    }
    if (!varies)
        return true;
    if (order_make(&model, request, JOBSPEC_NO_CC, &err) < 0)
        return false;
    if (request_value(request, FLAG_BCC))
        ensemble_make_blind(model.jobspec);
    if (!ensemble_note_variation(model.jobspec, order->jobspec, first))
        return false;
    json_decref(order->jobspec);
    order->jobspec = STEAL(model.jobspec);
    return true;
}
