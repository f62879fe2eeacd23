/* pmi1.c - the server's side of the PMI-1 wire protocol (RFC 13). */
#include <ctype.h>

#include "common/base/text.h"
#include "common/pmi/peer.h"

#define SPAWN_START "mcmd=spawn\n"

/* MPICH misreads a whole response if one word in it is not KEY=VALUE.  Some of
 * its family learn a name's fate from "info" instead of "rc". */
static void refuse(struct pmi_peer *peer, const char *response, bool has_info,
                   const char *why)
{
    char word[200];

    snprintf(word, sizeof(word), "%.199s", *why ? why : "failed");
    for (char *c = word; *c; c++)
        if (!isgraph((unsigned char)*c) || strchr("=\\", *c))
            *c = '_';
    pmi_peer_send(peer, "cmd=%s rc=-1%s msg=%s\n", response,
                  has_info ? " info=failed" : "", word);
}

static void resume(struct pmi_peer *peer, enum pmi_wait wait, const char *value,
                   const struct error *err)
{
    static const struct {
        const char *name;
        bool has_info;
    } responses[] = {
        [WAIT_BARRIER] = {"barrier_out"},
        [WAIT_PUBLISH] = {"publish_result", true},
        [WAIT_UNPUBLISH] = {"unpublish_result", true},
        [WAIT_LOOKUP] = {"lookup_result", true},
        [WAIT_SPAWN] = {"spawn_result"},
    };
    const char *name = responses[wait].name;
    bool has_info = responses[wait].has_info;

    if (err)
        refuse(peer, name, has_info, err->text);
    else if (wait != WAIT_LOOKUP)
        pmi_peer_send(peer, "cmd=%s rc=0%s\n", name,
                      has_info ? " info=ok" : "");
    else if (strchr(value, '\n'))
        refuse(peer, name, has_info, "port has a newline");
    else
        pmi_peer_send(peer, "cmd=%s rc=0 info=ok port=%s\n", name, value);
}

static void do_init(struct pmi_peer *peer, const struct pmi_line *line)
{
    long wanted = strtol(pmi_line_get(line, "pmi_version"), NULL, 10);

    if (wanted >= 1)
        pmi_peer_begin(peer, wanted == 1 ? &pmi1_protocol : &pmi2_protocol);
    pmi_peer_send(peer, "cmd=response_to_init rc=%d %s\n", wanted >= 1 ? 0 : -1,
                  wanted >= 2 ? "pmi_version=2 pmi_subversion=0"
                              : "pmi_version=1 pmi_subversion=1");
}

static void do_maxes(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_send(peer,
                  "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n",
                  PMI_KVSNAME_MAX, PMI_KEY_MAX, PMI_VALUE_MAX);
}

static void do_appnum(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_send(peer, "cmd=appnum rc=0 appnum=%d\n", peer->appnum);
}

static void do_universe(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_send(peer, "cmd=universe_size rc=0 size=%d\n",
                  peer->server->config.size);
}

static void do_kvsname(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_send(peer, "cmd=my_kvsname rc=0 kvsname=%s\n",
                  peer->server->config.kvsname);
}

static void do_put(struct pmi_peer *peer, const struct pmi_line *line)
{
    struct error err;

    if (pmi_peer_put(peer, pmi_line_get(line, "key"),
                     pmi_line_get(line, "value"), &err) < 0)
        refuse(peer, "put_result", false, err.text);
    else
        pmi_peer_send(peer, "cmd=put_result rc=0\n");
}

static void do_get(struct pmi_peer *peer, const struct pmi_line *line)
{
    const char *value = pmi_peer_get(peer, pmi_line_get(line, "kvsname"),
                                     pmi_line_get(line, "key"));
    if (!value)
        refuse(peer, "get_result", false, "key not found");
    else if (strchr(value, '\n')) /* PMI-2 can put one */
        refuse(peer, "get_result", false, "value has a newline");
    else
        pmi_peer_send(peer, "cmd=get_result rc=0 value=%s\n", value);
}

static void do_barrier(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_barrier(peer);
}

static void do_finalize(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_finalize(peer);
    pmi_peer_send(peer, "cmd=finalize_ack rc=0\n");
}

static void do_abort(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_abort(peer, pmi_line_get(line, "exitcode"),
                   pmi_line_get(line, "message"));
}

static void do_publish(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_publish(peer, pmi_line_get(line, "service"),
                     pmi_line_get(line, "port"));
}

static void do_unpublish(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_unpublish(peer, pmi_line_get(line, "service"));
}

static void do_lookup(struct pmi_peer *peer, const struct pmi_line *line)
{
    pmi_peer_lookup(peer, pmi_line_get(line, "service"));
}

static const struct command {
    const char *name;
    void (*run)(struct pmi_peer *peer, const struct pmi_line *line);
    const char *needs[3];
} commands[] = {
    {"get", do_get, {"key"}},
    {"put", do_put, {"key", "value"}},
    {"barrier_in", do_barrier},
    {"init", do_init, {"pmi_version"}},
    {"get_maxes", do_maxes},
    {"get_appnum", do_appnum},
    {"get_universe_size", do_universe},
    {"get_my_kvsname", do_kvsname},
    {"finalize", do_finalize},
    {"abort", do_abort},
    {"publish_name", do_publish, {"service", "port"}},
    {"unpublish_name", do_unpublish, {"service"}},
    {"lookup_name", do_lookup, {"service"}},
};

static const struct command *parse(struct pmi_line *line, char *request,
                                   struct error *err)
{
    static const struct command spawn = {"spawn", pmi_peer_spawn};
    const char *name;

    if (text_after(request, SPAWN_START)) {
        if (!pmi_line_parse_spawn(line, request))
            return fail_null(err, "a line of it is not KEY=VALUE");
        if (pmi_line_get(line, "cmd"))
            return fail_null(err, "another request came before its end");
        return &spawn;
    }
    request[strlen(request) - 1] = '\0';
    if (!pmi_line_parse(line, request) || !(name = pmi_line_get(line, "cmd")))
        return fail_null(err, "it is not a request");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        if (streq(name, commands[i].name))
            return &commands[i];
    return fail_null(err, "there is no such command");
}

static int handle(struct pmi_peer *peer, char *request, struct error *err)
{
    struct pmi_line line;
    const struct command *command = parse(&line, request, err);

    if (!command || pmi_line_require(&line, command->needs, err) < 0)
        return -1;
    if (peer->wait != WAIT_NONE && command->run != do_abort)
        return fail(err, "it came %s",
                    peer->wait == WAIT_BARRIER
                        ? "during a barrier"
                        : "before the last request was answered");
    peer->protocol = &pmi1_protocol;
    command->run(peer, &line);
    return 0;
}

/* A spawn is a block of lines for each program, up to an "endcmd".  A line that
 * cannot belong to it ends it too, so that nobody waits for the rest. */
static size_t measure(const char *data, size_t size)
{
    const char *line = data, *end;
    long blocks = 1, ended = 0;

    for (; (end = memchr(line, '\n', data + size - line)); line = end + 1) {
        if (text_after(line, "totspawns="))
            blocks = strtol(strchr(line, '=') + 1, NULL, 10);
        if (text_after(line, "endcmd\n")
                ? ++ended >= blocks
                : !text_after(data, SPAWN_START) || text_after(line, "cmd=") ||
                      !memchr(line, '=', end - line))
            return end + 1 - data;
    }
    return 0;
}

const struct pmi_protocol pmi1_protocol = {1, measure, handle, resume};
