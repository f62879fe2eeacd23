#include "cmd/support/order.h"

#include "cmd/support/placing.h"
#include "common/topology/arrangement.h"

void order_clear(struct order *order)
{
    json_decref(STEAL(order->jobspec));
}

int order_make(struct order *order, const struct request *request, int cc,
               struct error *err)
{
    AUTO(draft) struct draft draft = {0};
    struct sizes sizes = {0};
    struct demand demand = {0};

    if (request_draft(request, cc, &draft, err) < 0 ||
        request_sizes(request, cc, &sizes, err) < 0)
        return -1;
    int ntasks = sizes_resolve(&sizes, &demand, err);
    if (ntasks < 0)
        return -1;
    placing_adjust_demand(request, cc, &sizes, &demand);
    json_t *per_resource = sizes_per_resource(&sizes);
    if (per_resource)
        draft_set_option(&draft, "per-resource", per_resource, err);
    *order = (struct order){
        draft_finish(&draft, demand, ntasks, &request->argv, err),
        draft.urgency, draft.flags};
    return order->jobspec
               ? placing_attach(request, cc, &sizes, order->jobspec, err)
               : -1;
}

struct msg *order_message(const struct order *order, const char *copies,
                          bool watch)
{
    json_t *environment =
        json_path_get(order->jobspec, "attributes.system.environment");
    bool apart = json_is_object(environment);
    json_t *jobspec =
        apart ? jobspec_with_environment(order->jobspec, json_true())
              : json_incref(order->jobspec);

    return msg_with_bulk(
        msg_request(RANK_ANY, "job-ingest.ensemble",
                    xpack("{s:o s:s* s:b s:i s:i}", "jobspec", jobspec, "cc",
                          copies, "watch", watch, "urgency", order->urgency,
                          "flags", order->flags)),
        apart ? json_print_blob(environment) : NULL);
}

json_int_t order_submit(const struct order *order, struct cli *cli, bool watch)
{
    struct error err;
    json_int_t id;
    AUTO(msg) struct msg *response =
        client_call(cli_client(cli), order_message(order, NULL, watch), &err);

    if (!response || msg_unpack(response, &err, "{s:[I]}", "ids", &id) < 0)
        die("%s", err.text);
    return id;
}

void order_print(const struct order *order, int cc)
{
    AUTO(json) json_t *own = jobspec_for_cc(order->jobspec, cc);
    AUTO(free) char *text = json_print_ascii(own);

    puts(text);
}

bool order_preview(const struct request *request, struct cli *cli)
{
    AUTO(arrangement) struct arrangement arrangement = {0};
    AUTO(taskmap) struct taskmap map = {0};
    AUTO(order) struct order order = {0};
    AUTO(rset) struct rset rset = {0};
    struct jobspec jobspec;
    struct error err;
    json_t *R;

    if (!request_value(request, FLAG_DO_NOT_LAUNCH))
        return false;
    check(order_make(&order, request, JOBSPEC_NO_CC, &err), &err);
    check(jobspec_decode(&jobspec, order.jobspec, &err), &err);
    AUTO(msg) struct msg *response = cli_call(
        cli, 0, "job-ingest.preview", xpack("{s:O}", "jobspec", order.jobspec));
    if (msg_unpack(response, &err, "{s:o}", "R", &R) < 0 ||
        rset_decode(&rset, R, &err) < 0 ||
        arrangement_make(&arrangement, &map, &jobspec, &rset, R, &err) < 0)
        die("%s", err.text);
    placing_print(request, &arrangement.placement);
    return true;
}
