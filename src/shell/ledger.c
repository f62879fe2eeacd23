#include "shell/ledger.h"

#include <sys/param.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "shell/keepsakes.h"

enum { LEASE_TICKS = 32 };

/* The orders that must not take effect twice, and so have a "sequence". */
static const char *const numbered[] = {"exec.signal", "exec.stop",
                                       "exec.expiration", "exec.resize"};

struct entry {
    struct exec_key key;
    struct ledger *ledger;
    void *work;                         /* NULL once it has ended */
    json_int_t ticket, sequence, round; /* of its latest start */
    json_int_t obeyed[ARRAY_SIZE(numbered)];
    json_int_t output_sent, input_received;
    bool input_ended;
    bool exposed;  /* its messages can be lost, and so are kept */
    bool disowned; /* rank 0 has no such step, so it is being killed */
    double started;
    struct keepsakes kept;
    struct exec_result result;
    UT_hash_handle hh;
};

struct ledger {
    int rank;
    const struct ledger_ops *ops;
    void *arg;
    struct entry *entries;
    int running, disowned;
    json_int_t last_sequence; /* of a start */
    /* A step with a higher ticket that we do not know has never run here. */
    json_int_t baseline;
    json_int_t prune_to_confirm; /* its sequence, or 0 */
    json_int_t reunion;          /* the sequence of the latest sync */
    /* Until its prune, a step that rank 0 has given up may be on the cores of
     * a new one, whose orders therefore wait. */
    bool holding;
    struct msg **held;
    size_t nheld;
    bool durable;
    double lease;
    int silent_ticks;
};

struct ledger *ledger_create(int rank, const struct ledger_ops *ops, void *arg)
{
    struct ledger *ledger = xmalloc(sizeof(*ledger));

    *ledger = (struct ledger){rank, ops, arg, .baseline = INT64_MAX};
    return ledger;
}

static void forget(struct ledger *ledger, struct entry *entry)
{
    HASH_DEL(ledger->entries, entry);
    keepsakes_clear(&entry->kept);
    free(entry);
}

/* For one whose result rank 0 has not stored: it must never begin again. */
static void write_off(struct ledger *ledger, struct entry *entry)
{
    ledger->baseline = MAX(ledger->baseline, entry->ticket);
    forget(ledger, entry);
}

static void drop_held(struct ledger *ledger)
{
    while (ledger->nheld > 0)
        msg_unref(ledger->held[--ledger->nheld]);
    free(STEAL(ledger->held));
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    while (ledger->entries)
        forget(ledger, ledger->entries);
    drop_held(ledger);
    free(ledger);
}

int ledger_count_running(const struct ledger *ledger)
{
    return ledger->running;
}

void ledger_change_broker(struct ledger *ledger)
{
    ledger->last_sequence = 0;
}

static json_int_t number(struct msg *msg, const char *key)
{
    return json_integer_value(json_object_get(msg_json(msg), key));
}

static bool flag(struct msg *msg, const char *key)
{
    return json_is_true(json_object_get(msg_json(msg), key));
}

/* News */

/* Takes msg. */
static void tell(struct ledger *ledger, struct msg *msg)
{
    ledger->ops->tell(ledger->arg, msg);
    msg_unref(msg);
}

/* News that brokers merge says which start it answers, unless the first. */
static void pass_on(void *arg, struct msg *msg)
{
    struct entry *entry = arg;

    if (entry->round == 0 || !exec_is_merged(msg->topic)) {
        tell(entry->ledger, msg_ref(msg));
        return;
    }
    json_t *json = json_copy(msg_json(msg));
    json_object_set_new(json, "round", json_integer(entry->round));
    if (streq(msg->topic, "exec.started"))
        json_object_set_new(json, "time", json_real(entry->started));
    tell(entry->ledger, msg_with_bulk(msg_notice(msg->rank, msg->topic, json),
                                      blob_ref(msg->bulk)));
}

static void report_result(struct entry *entry)
{
    struct exec_result result = entry->result;

    result.output = entry->output_sent;
    result.time = entry->round ? result.time : 0;
    AUTO(msg) struct msg *news =
        exec_news(entry->ledger->rank, entry->key, "exec.exited",
                  exec_result_encode(result));
    pass_on(entry, news);
}

void ledger_hear(struct entry *entry, struct msg *msg, double now)
{
    if (entry->disowned)
        return;
    if (streq(msg->topic, "job-exec.output"))
        entry->output_sent += (json_int_t)blob_size(msg->bulk);
    else if (streq(msg->topic, "exec.started"))
        entry->started = now;
    if (entry->exposed)
        keepsakes_add(&entry->kept, msg);
    pass_on(entry, msg);
}

/* Takes exception. */
static void raise_exception(struct entry *entry, struct msg *exception)
{
    ledger_hear(entry, exception, 0);
    msg_unref(exception);
}

/* Rank 0 acts before it stores, so its successor may not know that it has cut a
 * step short, and would wait for ever for the ranks that it did not reach.
 * This is told only if the start is repeated.  Takes exception. */
static void keep_cause(struct entry *entry, struct msg *exception)
{
    if (entry->exposed)
        keepsakes_add(&entry->kept, exception);
    msg_unref(exception);
}

static void keep_given_up(struct entry *entry)
{
    AUTO(free) char *note = xasprintf(
        "the job's tasks on rank %d were given up before rank 0 was lost",
        entry->ledger->rank);

    keep_cause(entry, exec_exception(entry->key, "node-failure", 0, note));
}

static void confirm_prune(struct ledger *ledger)
{
    if (ledger->prune_to_confirm == 0 || ledger->disowned > 0)
        return;
    tell(ledger, msg_notice(0, "job-exec.pruned",
                            xpack("{s:i s:I}", "rank", ledger->rank, "sequence",
                                  ledger->prune_to_confirm)));
    ledger->prune_to_confirm = 0;
}

void ledger_conclude(struct entry *entry, struct exec_result result, double now)
{
    struct ledger *ledger = entry->ledger;

    ledger->running -= entry->work != NULL;
    entry->work = NULL;
    entry->result = result;
    entry->result.time = now;
    if (!entry->disowned) {
        report_result(entry);
        return;
    }
    write_off(ledger, entry);
    ledger->disowned--;
    confirm_prune(ledger);
}

/* All that rank 0 may have missed. */
static void retell(struct entry *entry)
{
    struct ledger *ledger = entry->ledger;

    if (entry->output_sent > 0 || entry->input_received > 0 ||
        entry->input_ended)
        tell(ledger,
             exec_notice(
                 0, "job-exec.resume", entry->key,
                 xpack("{s:i s:I s:I s:b}", "rank", ledger->rank, "output",
                       keepsakes_output_start(&entry->kept, entry->output_sent),
                       "input", entry->input_received, "eof",
                       entry->input_ended)));
    keepsakes_visit(&entry->kept, pass_on, entry);
    if (!entry->work)
        report_result(entry);
}

/* Starts */

static void begin(struct entry *entry, struct msg *start, double now)
{
    struct ledger *ledger = entry->ledger;
    struct error err;

    if (entry->round > 0 && entry->ticket <= ledger->baseline) {
        AUTO(free) char *note = xasprintf(
            "the job's tasks on rank %d were lost while it was out of touch",
            ledger->rank);
        raise_exception(entry,
                        exec_exception(entry->key, "node-failure", 0, note));
    } else if (flag(start, "stopping")) {
        keep_given_up(entry);
    } else {
        entry->work =
            ledger->ops->start(ledger->arg, entry, entry->key, start, &err);
        if (entry->work) {
            ledger->running++;
            return;
        }
        raise_exception(entry, exec_exception(entry->key, "exec", 1, err.text));
    }
    ledger_conclude(entry, (struct exec_result){.code = 1}, now);
}

static void take_start(struct ledger *ledger, struct entry *entry,
                       struct exec_key key, struct msg *start, double now)
{
    bool known = entry;

    ledger->silent_ticks = 0;
    if (!known) {
        entry = xmalloc(sizeof(*entry));
        *entry = (struct entry){key, ledger, .ticket = number(start, "ticket")};
        entry->exposed =
            ledger->durable || ledger->rank > 0 || number(start, "nnodes") > 1;
        HASH_ADD(hh, ledger->entries, key, sizeof(key), entry);
    }
    ledger->disowned -= entry->disowned; /* its end is wanted after all */
    entry->disowned = false;
    entry->sequence = number(start, "sequence");
    entry->round = exec_round(start);
    if (known)
        retell(entry);
    else
        begin(entry, start, now);
}

/* Other orders */

/* Of one that is running. */
static void disown(struct entry *entry)
{
    struct ledger *ledger = entry->ledger;
    struct exec_key parent = {entry->key.id, entry->key.attempt};

    if (entry->key.step > 0)
        tell(ledger,
             exec_exception(
                 parent, "node-failure", 0,
                 "tasks that the job had spawned were lost with rank 0"));
    keep_given_up(entry);
    entry->disowned = true;
    ledger->disowned++;
    ledger->ops->kill(entry->work);
}

static bool is_stale(struct entry *entry, struct msg *order)
{
    for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
        if (!streq(order->topic, numbered[i]))
            continue;
        if (number(order, "sequence") <= entry->obeyed[i])
            return true;
        entry->obeyed[i] = number(order, "sequence");
    }
    return false;
}

static void take_input(struct entry *entry, struct msg *input)
{
    json_int_t end =
        number(input, "offset") + (json_int_t)blob_size(input->bulk);

    entry->input_received = MAX(entry->input_received, end);
    entry->input_ended |= flag(input, "eof");
    /* Rank 0 need not wait for us; and for less input, it does not. */
    if (!entry->work && entry->input_received >= EXEC_INPUT_BACKLOG / 2)
        tell(entry->ledger,
             exec_consumed(entry->key, entry->ledger->rank, 0, INT64_MAX));
}

static void take_order(struct entry *entry, struct msg *order)
{
    struct ledger *ledger = entry->ledger;

    if (streq(order->topic, ledger->durable ? "exec.stored" : "exec.credit"))
        keepsakes_trim_output(&entry->kept, number(order, "offset"));
    else if (streq(order->topic, "exec.written"))
        keepsakes_trim_writes(&entry->kept, number(order, "offset"));
    else if (streq(order->topic, "exec.input"))
        take_input(entry, order);

    if (streq(order->topic, "exec.forget")) {
        if (entry->work)
            disown(entry); /* rank 0 gave us up for lost */
        else
            forget(ledger, entry);
    } else if (entry->work && !is_stale(entry, order)) {
        json_t *cause = json_object_get(msg_json(order), "cause");
        if (cause)
            keep_cause(entry, exec_notice(0, "job-exec.exception", entry->key,
                                          json_copy(cause)));
        ledger->ops->order(entry->work, order);
    }
}

static void obey(struct ledger *ledger, struct msg *order, double now)
{
    struct exec_key key;
    struct entry *entry;

    if (exec_unpack_key(order, &key, NULL) < 0)
        return;
    HASH_FIND(hh, ledger->entries, &key, sizeof(key), entry);
    if (!entry && ledger->holding) {
        ledger->held = xgrow(ledger->held, ledger->nheld, sizeof(struct msg *));
        ledger->held[ledger->nheld++] = msg_ref(order);
    } else if (streq(order->topic, "exec.start")) {
        take_start(ledger, entry, key, order, now);
    } else if (entry && !entry->disowned) {
        take_order(entry, order);
    }
}

/* Reunions */

static void take_sync(struct ledger *ledger, struct msg *sync)
{
    json_int_t sequence = number(sync, "sequence");

    if (ledger->baseline == INT64_MAX)
        ledger->baseline = sequence;
    ledger->durable = json_object_get(msg_json(sync), "instance");
    ledger->lease = json_number_value(json_object_get(msg_json(sync), "lease"));
    ledger->silent_ticks = 0;
    if (sequence > ledger->reunion) {
        ledger->reunion = sequence;
        ledger->holding = ledger->running > 0;
        drop_held(ledger); /* what is still wanted will come again */
    }
}

static void obey_held(struct ledger *ledger, double now)
{
    ledger->holding = false;
    for (size_t i = 0; i < ledger->nheld; i++)
        obey(ledger, ledger->held[i], now);
    drop_held(ledger);
}

static bool is_ending(const struct entry *entry, struct msg *prune)
{
    size_t index;
    json_t *id;

    json_array_foreach (json_object_get(msg_json(prune), "ending"), index, id)
        if (json_integer_value(id) == entry->key.id)
            return true;
    return false;
}

static void take_prune(struct ledger *ledger, struct msg *prune, double now)
{
    json_int_t sequence = number(prune, "sequence");
    struct entry *entry, *next;

    HASH_ITER (hh, ledger->entries, entry, next)
        if (entry->sequence < sequence && entry->work && !entry->disowned)
            disown(entry);
    if (sequence >= ledger->reunion)
        obey_held(ledger, now); /* before the baseline rises */
    HASH_ITER (hh, ledger->entries, entry, next)
        if (entry->sequence < sequence && !entry->work &&
            !is_ending(entry, prune))
            write_off(ledger, entry);
    if (flag(prune, "confirm"))
        ledger->prune_to_confirm = sequence;
    confirm_prune(ledger);
}

void ledger_order(struct ledger *ledger, struct msg *order, double now)
{
    if (streq(order->topic, "exec.pulse")) {
        ledger->silent_ticks = 0;
    } else if (streq(order->topic, "exec.sync")) {
        take_sync(ledger, order);
    } else if (streq(order->topic, "exec.prune")) {
        take_prune(ledger, order, now);
    } else if (!streq(order->topic, "exec.start")) {
        obey(ledger, order, now);
    } else if (number(order, "sequence") > ledger->last_sequence) {
        /* Each has a new number, so an old one is a late copy. */
        ledger->last_sequence = number(order, "sequence");
        obey(ledger, order, now);
    }
}

/* The lease */

void ledger_kill_all(struct ledger *ledger)
{
    for (struct entry *entry = ledger->entries; entry; entry = entry->hh.next)
        if (entry->work)
            ledger->ops->kill(entry->work);
}

double ledger_tick_s(const struct ledger *ledger)
{
    return ledger->rank > 0 ? ledger->lease / LEASE_TICKS : 0;
}

void ledger_tick(struct ledger *ledger)
{
    if (++ledger->silent_ticks != LEASE_TICKS)
        return;
    AUTO(free) char *note = xasprintf(
        "rank %d was cut off from rank 0 for too long, and ended its tasks",
        ledger->rank);
    for (struct entry *entry = ledger->entries; entry; entry = entry->hh.next)
        if (entry->work)
            raise_exception(
                entry, exec_exception(entry->key, "node-failure", 0, note));
    ledger_kill_all(ledger);
}
