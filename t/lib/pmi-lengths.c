/* pmi-lengths MOST - each task publishes a text of every length up to MOST,
 * the way that a broker does, and checks those of the next task.  The texts
 * hold every byte but NUL. */
#include "broker/boot/session.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/pmi/slices.h"

static char *make_text(int rank, int length)
{
    char *text = xcalloc(length + 1, 1);

    for (int i = 0; i < length; i++)
        text[i] = (char)(1 + (rank + length + i) % 255);
    return text;
}

/* Base64 grows by four bytes at a time.  Names of four lengths, which take room
 * from the values, put the ends of slices at the places in between. */
static char *make_name(int length)
{
    return xasprintf("%0*d", 5 + length % 4, length);
}

static int exchange(struct pmi_client *pmi, int most, struct error *err)
{
    int rank = pmi_client_rank(pmi), next = (rank + 1) % pmi_client_size(pmi);

    for (int length = 0; length <= most; length++) {
        AUTO(free) char *name = make_name(length);
        AUTO(free) char *text = make_text(rank, length);
        if (pmi_slices_put(pmi, name, text, err) < 0)
            return -1;
    }
    if (pmi_client_barrier(pmi, err) < 0)
        return -1;
    for (int length = 0; length <= most; length++) {
        AUTO(free) char *name = make_name(length);
        AUTO(free) char *expected = make_text(next, length);
        AUTO(free) char *text = pmi_slices_get(pmi, next, name, err);
        if (!text)
            return -1;
        if (!streq(text, expected))
            return fail(err, "the text of length %d has changed", length);
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct error err;
    AUTO(session) struct session *session = session_open("100s", &err);
    int most = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;

    if (session && exchange(session->pmi, most, &err) == 0 &&
        session_finish(session, &err) == 0) {
        puts(session->method);
        return EXIT_SUCCESS;
    }
    if (session)
        session_explain(session, &err);
    fprintf(stderr, "pmi-lengths: %s\n", err.text);
    return EXIT_FAILURE;
}
