#include "cmd/command.h"
#include "common/base/strv.h"

/* Text goes with its NUL, as JSON does, and raw bytes without. */
static json_t *encode_payload(char **words, bool raw)
{
    if (!*words)
        return NULL;
    AUTO(free) char *text = strv_join_words(words);
    AUTO(free) char *base64 = text_to_base64(text, strlen(text) + !raw);
    return json_string(base64);
}

/* Rank 0 sends an event down ahead of its answer, so by then it has come back
 * to this broker: --loopback has nothing more to wait for. */
static int run_pub(struct cli *cli)
{
    bool raw = false, show_number = false;
    json_int_t number;
    struct error err;
    int flags = 0;

    for (int key; (key = cli_next(cli));) {
        raw = raw || key == 'r';
        show_number = show_number || key == 's';
        flags |= key == 'p' ? MSG_PRIVATE : 0;
    }
    cli_expect(cli, 1, -1);
    if (!*cli->argv[0])
        die("the topic is empty");
    AUTO(msg) struct msg *response = cli_call(
        cli, RANK_ANY, "event.publish",
        xpack("{s:o s:i s:o*}", "topic", json_text(cli->argv[0]), "flags",
              flags, "payload", encode_payload(cli->argv + 1, raw)));
    check(msg_unpack(response, &err, "{s:I}", "seq", &number), &err);
    if (show_number)
        printf("seq=%lld\n", number);
    return 0;
}

struct listener {
    struct client *client;
    int wanted; /* 0 for no end */
};

static void on_event(void *arg, struct msg *event)
{
    struct listener *listener = arg;
    AUTO(free) char *topic = text_printable(event->topic);
    AUTO(free) char *payload = text_printable(blob_data(msg_text(event)));

    printf("%s\t%s\n", topic, payload);
    if (fflush(stdout) != 0 ||
        (listener->wanted > 0 && --listener->wanted == 0))
        client_stop(listener->client);
}

static void on_subscribed(void *arg, struct msg *response)
{
    struct error err;
    check(msg_check(response, &err), &err);
}

static void subscribe(struct client *client, const char *prefix)
{
    client_send(client,
                msg_request(RANK_ANY, "event.subscribe",
                            xpack("{s:o}", "topic", json_text(prefix))),
                on_subscribed, NULL);
}

static int run_sub(struct cli *cli)
{
    struct listener listener = {0};

    while (cli_next(cli))
        listener.wanted = cli_int(cli, 0, INT32_MAX);
    listener.client = cli_client(cli);
    client_on_event(listener.client, on_event, &listener);
    if (cli->argc == 0)
        subscribe(listener.client, "");
    for (int i = 0; i < cli->argc; i++)
        subscribe(listener.client, cli->argv[i]);
    cli_run(cli);
    return 0;
}

static const struct flag pub_flags[] = {
    {'r', "raw", NULL, "The payload is bytes, not JSON"},
    {'s', "synchronous", NULL, "Print the event's sequence number"},
    {'l', "loopback", NULL, "Wait until it has come back (always done)"},
    {'p', "private", NULL, "Mark it as private"},
    {0},
};

static const struct flag sub_flags[] = {
    {'c', "count", "N", "Exit after N events"},
    {0},
};

static const struct command pub_command = {
    "pub",       "TOPIC [PAYLOAD...]", "Publish an event",
    {pub_flags}, .wraps = true,        .run = run_pub};

static const struct command sub_command = {
    "sub",
    "[PREFIX...]",
    "Print the events whose topics start so",
    {sub_flags},
    .run = run_sub};

const struct command event_command = {
    "event", "COMMAND [ARGS...]", "Publish and receive events", .wraps = true,
    .subcommands =
        (const struct command *const[]){&pub_command, &sub_command, NULL}};
