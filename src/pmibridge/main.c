/* flux-pmi-bridge pmix|libpmi|libpmi2 [LIBRARY]
 * flux-pmi-bridge lend PREFIX TIMEOUT
 *
 * Gives a broker a PMI-1 connection when its launcher did not.  The first form
 * serves one on standard input, a socket, by calling the launcher's library.
 * That happens here because such libraries block with no way to interrupt them,
 * start threads, and may exit.  The second form is in lend.h. */
#include "common/base/text.h"
#include "common/pmi/line.h"
#include "pmibridge/backend.h"
#include "pmibridge/lend.h"

#define respond(...) (dprintf(STDIN_FILENO, __VA_ARGS__), 0)

static int answer(const struct backend *backend, const struct job_facts *facts,
                  const struct pmi_line *request, struct error *err)
{
    const char *command = pmi_line_get(request, "cmd") ?: "",
               *key = pmi_line_get(request, "key"),
               *value = pmi_line_get(request, "value");

    if (streq(command, "init"))
        return respond("cmd=response_to_init rank=%d size=%d\n", facts->rank,
                       facts->size);
    if (streq(command, "get_maxes"))
        return respond("cmd=maxes keylen_max=%d vallen_max=%d\n",
                       facts->key_max, facts->value_max);
    if (streq(command, "get_my_kvsname"))
        return respond("cmd=my_kvsname kvsname=%s\n", backend->name);
    if (streq(command, "put") && key && value)
        return backend->put(key, value, err) ?: respond("cmd=put_result\n");
    if (streq(command, "barrier_in"))
        return backend->barrier(err) ?: respond("cmd=barrier_out\n");
    if (streq(command, "get") && key) {
        AUTO(free) char *found = backend->get(key);
        return respond("cmd=get_result rc=%d value=%s\n", !found, found ?: "");
    }
    if (streq(command, "finalize"))
        return backend->close(err) ?: respond("cmd=finalize_ack\n");
    return fail(err, "unknown request '%s'", command);
}

static int serve(const struct backend *backend, const char *library,
                 struct error *err)
{
    AUTO(free) char *text = NULL;
    struct job_facts facts;
    size_t size = 0;

    if (backend_open(backend, library, &facts, err) < 0)
        return -1;
    while (getline(&text, &size, stdin) > 0) {
        struct pmi_line request;
        text[strcspn(text, "\n")] = '\0';
        pmi_line_parse(&request, text);
        if (answer(backend, &facts, &request, err) < 0)
            return -1;
    }
    return 0;
}

static int run(int argc, char **argv, struct error *err)
{
    static const struct backend *const backends[] = {
        &pmix_backend, &libpmi_backend, &libpmi2_backend};

    if (argc == 4 && streq(argv[1], "lend"))
        return lend(argv[2], argv[3], err);
    for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
        if (argc > 1 && streq(argv[1], backends[i]->name))
            return serve(backends[i], argv[2], err);
    return fail(err, "flux-pmi-bridge is for brokers to run");
}

int main(int argc, char **argv)
{
    struct error err;
    int result = run(argc, argv, &err);

    if (result < 0)
        fprintf(stderr, "%s\n", err.text);
    fflush(NULL);
    /* A library's threads may still be running, so skip its exit handlers. */
    _exit(result < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
