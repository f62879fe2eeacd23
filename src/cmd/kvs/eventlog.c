/* eventlog.c - flux kvs eventlog: values that are logs of events (RFC 18). */
#include <math.h>

#include "cmd/kvs/kvs.h"
#include "cmd/support/deadline.h"
#include "cmd/support/events.h"
#include "common/base/clock.h"
#include "common/base/strv.h"

struct reader {
    struct kvs_options options;
    struct event_style style;
    const char *key;
    const char *awaited; /* the event that ends it; may be NULL */
    int left;            /* events to show; below zero for no limit */
    struct buffer unread;
};

/* Like kvs_next, but it also deals with --color. */
static int next_option(struct reader *reader)
{
    int key;

    while ((key = kvs_next(&reader->options)) == EVENTS_COLOR)
        event_style_add(&reader->style, reader->options.store.cli);
    return key;
}

/* Returns whether to go on. */
static bool take_event(struct reader *reader, const struct event *event)
{
    const bool *given = reader->options.given;
    bool found = reader->awaited && streq(event->name, reader->awaited);

    if (found ? !given['q'] : !reader->awaited || given['v'])
        event_print(&reader->style, event, stdout);
    return !found && (reader->left < 0 || --reader->left > 0);
}

/* An append need not end at the end of a line. */
static bool take_value(struct reader *reader, const json_t *val)
{
    AUTO(blob) struct blob *bytes = treeobj_bytes(val);
    struct error err;

    if (memchr(bytes->data, '\0', bytes->size))
        die("%s: it is not an eventlog", reader->key);
    buffer_append(&reader->unread, bytes->data, bytes->size);
    const char *start = buffer_string(&reader->unread), *next = start;
    while (strchr(next, '\n')) {
        AUTO(event) struct event event = {0};
        if (event_decode(&event, &next, &err) < 0)
            die("%s: %s", reader->key, err.text);
        if (!take_event(reader, &event))
            return false;
    }
    buffer_consume(&reader->unread, next - start);
    return true;
}

static void on_value(void *arg, struct msg *response)
{
    struct reader *reader = arg;
    struct error err;
    json_t *val;

    check(msg_unpack(response, &err, "{s:o}", "val", &val), &err);
    if (!take_value(reader, val))
        client_stop(reader->options.store.cli->client);
}

static void read_log(struct reader *reader, bool watching)
{
    struct kvs_options *options = &reader->options;
    struct cli *cli = options->store.cli;
    int flags = options->given['W'] ? KVS_WAITCREATE : 0;

    reader->key = cli->argv[0];
    reader->style.as_json = options->given['u'];
    if (options->given[EVENTS_HUMAN])
        reader->style.time = TIME_HUMAN;
    if (watching) {
        client_stream(cli_client(cli),
                      kvs_question(options, reader->key,
                                   flags | KVS_WATCH | KVS_WATCH_APPEND),
                      on_value, reader);
        cli_run(cli);
    } else {
        AUTO(json) json_t *val = kvs_find(options, reader->key, flags);
        if (take_value(reader, val) && reader->unread.size > 0)
            die("%s: malformed event: its line does not end", reader->key);
    }
    buffer_clear(&reader->unread);
}

static int run_get(struct cli *cli)
{
    struct reader reader = {{keystore_default(cli)}};

    while (next_option(&reader))
        reader.left = cli_int(cli, 0, INT32_MAX);
    cli_expect(cli, 1, 1);
    bool watching = reader.options.given['w'];
    if (watching && reader.options.given['S'])
        die("--stream cannot go with --watch");
    if (!watching || reader.left == 0)
        reader.left = -1;
    read_log(&reader, watching);
    return 0;
}

static int run_wait_event(struct cli *cli)
{
    struct reader reader = {{keystore_default(cli)}, .left = -1};
    double timeout_s = INFINITY;
    AUTO(deadline) struct deadline deadline = {0};

    while (next_option(&reader))
        timeout_s = cli_duration(cli);
    cli_expect(cli, 2, 2);
    reader.awaited = cli->argv[1];
    deadline_start(&deadline, cli, timeout_s,
                   "wait-event timeout on event '%s'", reader.awaited);
    read_log(&reader, true);
    return 0;
}

/* The shell may have split it into words. */
static json_t *read_context(char *const *words)
{
    if (!*words)
        return NULL;
    AUTO(free) char *text = strv_join_words(words);
    json_t *context = json_loads(text, 0, NULL);
    if (!json_is_object(context))
        die("the context '%s' is not a JSON object", text);
    return context;
}

static int run_append(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    struct event event = {clock_wall()};
    AUTO(buffer) struct buffer line = {0};
    json_t *ops = json_array();
    struct error err;

    while (kvs_next(&options)) {
        char *end;
        event.timestamp = strtod(cli->value, &end);
        if (*end || !isfinite(event.timestamp) || event.timestamp <= 0)
            die("--timestamp: '%s' is not a number above zero", cli->value);
    }
    cli_expect(cli, 2, -1);
    AUTO(json) json_t *name = keystore_name(cli->argv[1]);
    AUTO(json) json_t *context = read_context(cli->argv + 2);
    event.name = json_string_value(name);
    event.context = context;
    event_encode(&line, &event);
    keystore_add_op(ops, cli->argv[0], KVS_APPEND,
                    treeobj_from_bytes(line.data, line.size));
    AUTO(msg) struct msg *response =
        keystore_commit(&options.store, ops, NULL, &err);
    if (!response)
        die("%s", err.text);
    return 0;
}

static const struct flag reader_flags[] = {
    {'W', "waitcreate", NULL, "Wait for the key to exist"},
    {'u', "unformatted", NULL, "Print events as JSON"},
    {EVENTS_HUMAN, "human", NULL, "Show dates, and offsets from them"},
    {EVENTS_COLOR, "color", "[WHEN]", "always, never, or auto (the default)"},
    {0}};

static const struct flag get_flags[] = {
    {'w', "watch", NULL, "Go on to show each new event"},
    {'c', "count", "N", "End a watch after N events"},
    {'S', "stream", NULL, "No effect: a value comes in one piece"},
    {0}};

static const struct flag wait_event_flags[] = {
    {'t', "timeout", "DURATION", "Fail after this long"},
    {'q', "quiet", NULL, "Do not print the event"},
    {'v', "verbose", NULL, "Print the events before it too"},
    {0}};

static const struct flag append_flags[] = {
    {'t', "timestamp", "SECONDS", "The event's time, instead of now"}, {0}};

static const struct command get = {"get",
                                   "KEY",
                                   "Print an eventlog",
                                   {get_flags, reader_flags, namespace_flags},
                                   .run = run_get};

static const struct command wait_event = {
    "wait-event",
    "KEY EVENT",
    "Wait for an event",
    {wait_event_flags, reader_flags, namespace_flags},
    .run = run_wait_event};

static const struct command append = {"append",
                                      "KEY NAME [CONTEXT...]",
                                      "Add an event",
                                      {append_flags, namespace_flags},
                                      .run = run_append};

const struct command kvs_eventlog_command = {
    "eventlog", "COMMAND [ARGS...]", "Add to, read or wait on an eventlog",
    .wraps = true,
    .subcommands =
        (const struct command *const[]){&append, &get, &wait_event, NULL}};
