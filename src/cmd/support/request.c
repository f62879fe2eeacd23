#include "cmd/support/request.h"

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/taskmap.h"

void request_clear(struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        free(request->given[i].value);
        free(request->given[i].place);
    }
    free(request->given);
    strv_clear(&request->argv);
}

void request_add(struct request *request, const struct flag *flag,
                 const char *value)
{
    request->given =
        xgrow(request->given, request->count, sizeof(*request->given));
    request->given[request->count++] =
        (struct given){flag, xstrdup(value ? value : "")};
}

void request_add_given(struct request *request, const struct given *given)
{
    request_add(request, given->flag, given->value);
    if (given->place)
        request->given[request->count - 1].place = xstrdup(given->place);
}

void request_extend(struct request *request, const struct request *other)
{
    for (size_t i = 0; i < other->count; i++)
        request_add_given(request, &other->given[i]);
}

void request_read(struct request *request, struct cli *cli)
{
    request->time = clock_wall();
    while (cli_next(cli))
        request_add(request, cli->flag, cli->value);
}

void request_read_words(struct request *request, const struct cli *cli,
                        const struct strv *words, const char *place)
{
    AUTO(strv) struct strv argv = {0};
    struct cli line = *cli;

    strv_add(&argv, cli->command->name);
    strv_extend(&argv, words->items);
    line.argc = (int)argv.count;
    line.argv = argv.items;
    complain_at(place);
    while (cli_next(&line)) {
        request_add(request, line.flag, line.value);
        request->given[request->count - 1].place = xstrdup(place);
    }
    if (line.argc > 0)
        complain("the line has no effect from '%s' on, which is not an option "
                 "(quote a value that has blanks)",
                 line.argv[0]);
    complain_at(NULL);
}

const char *request_value(const struct request *request, int key)
{
    for (size_t i = request->count; i-- > 0;)
        if (request->given[i].flag->key == key)
            return request->given[i].value;
    return NULL;
}

int request_count(const struct request *request, int key)
{
    int count = 0;

    for (size_t i = 0; i < request->count; i++)
        count += request->given[i].flag->key == key;
    return count;
}

static int blame(const struct given *given, struct error *err)
{
    return fail(err, "%s%s--%s: %s", given->place ? given->place : "",
                given->place ? ": " : "", given->flag->name, err->text);
}

int request_sizes(const struct request *request, int cc, struct sizes *sizes,
                  struct error *err)
{
    for (size_t i = 0; i < request->count; i++) {
        const struct given *given = &request->given[i];
        AUTO(free) char *value = jobspec_expand_cc(given->value, cc);
        if (sizes_apply(sizes, given->flag->key, value, err) < 0)
            return blame(given, err);
    }
    return 0;
}

int request_draft(const struct request *request, int cc, struct draft *draft,
                  struct error *err)
{
    draft_init(draft, request->time);
    for (size_t i = 0; i < request->count; i++) {
        const struct given *given = &request->given[i];
        AUTO(free) char *value = jobspec_expand_cc(given->value, cc);
        if (draft_apply(draft, given->flag->key, value, err) < 0)
            return blame(given, err);
    }
    return 0;
}

/* One that is missing here may be on the job's nodes, if there are other hosts,
 * or be made by a job that this one waits for. */
void request_check_cwd(const struct request *request, int cc, struct cli *cli)
{
    const char *given = request_value(request, FLAG_CWD);
    AUTO(invocation) struct invocation place = {0};
    AUTO(taskmap) struct taskmap hosts = {0};
    struct error err;

    if (!given || request_value(request, FLAG_DRY_RUN) ||
        request_value(request, FLAG_DEPENDENCY))
        return;
    AUTO(free) char *own = jobspec_expand_cc(given, cc);
    check(invocation_set_cwd(&place, own, &err), &err);
    AUTO(free) char *inside = xasprintf("%s/.", place.cwd);
    if (access(inside, X_OK) == 0)
        return;
    int reason = errno;
    AUTO(free) char *mapping = cli_attr(cli, "broker.mapping");
    if (taskmap_decode(&hosts, mapping, NULL) == 0 && hosts.nnodes == 1)
        die("cannot enter the working directory %s: %s", place.cwd,
            strerror(reason));
}

void request_refuse_input_ranks(const struct request *request, int cc)
{
    const char *given = request_value(request, FLAG_INPUT);
    AUTO(free) char *input = jobspec_expand_cc(given ? given : "", cc);

    if (draft_input_is_ranks(input))
        die("--input: only 'flux run' takes task ranks (write ./%s for a file)",
            input);
}
