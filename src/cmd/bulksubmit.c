#include "cmd/support/submitter.h"
#include "cmd/support/userfile.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/format/braces.h"

enum { FLAG_SEP = FLAG_OWN, FLAG_SHUFFLE };

struct bulk {
    struct request model;
    struct list {
        struct strv items;
        bool linked; /* it steps with each job, and makes no more of them */
    } * lists;
    size_t nlists;
    int count; /* of combinations */
};

static void bulk_clear(struct bulk *bulk)
{
    request_clear(&bulk->model);
    for (size_t i = 0; i < bulk->nlists; i++)
        strv_clear(&bulk->lists[i].items);
    free(bulk->lists);
}
#define auto_bulk bulk_clear

static struct strv *add_list(struct bulk *bulk, bool linked)
{
    bulk->lists = xgrow(bulk->lists, bulk->nlists, sizeof(*bulk->lists));
    bulk->lists[bulk->nlists] = (struct list){.linked = linked};
    return &bulk->lists[bulk->nlists++].items;
}

static void read_escapes(struct buffer *bytes, const char *text)
{
    static const char letters[] = "0nrt\\", meanings[] = "\0\n\r\t\\";

    for (; *text; text++) {
        const char *letter =
            *text == '\\' && text[1] ? strchr(letters, text[1]) : NULL;
        buffer_append(bytes, letter ? &meanings[letter - letters] : text, 1);
        text += letter != NULL;
    }
}

static void read_separated(struct strv *items, const char *path,
                           const struct buffer *separator)
{
    struct error err;
    AUTO(blob) struct blob *bytes = userfile_read(path, &err);

    if (!bytes)
        die("%s", err.text);
    for (const char *item = bytes->data, *end = item + bytes->size;
         item < end;) {
        const char *found =
            memmem(item, end - item, separator->data, separator->size);
        size_t size = (found ? found : end) - item;
        if (memchr(item, '\0', size))
            die("%s has a NUL in an input (use --sep='\\0')",
                userfile_name(path));
        if (size > 0)
            strv_take(items, xstrndup(item, size));
        item = found ? found + separator->size : end;
    }
}

static void read_items(struct strv *items, const char *path, const char *sep)
{
    AUTO(buffer) struct buffer separator = {0};
    AUTO(strv) struct strv lines = {0};
    bool words = sep && strcasecmp(sep, "none") == 0;
    struct error err;

    read_escapes(&separator, sep && !words ? sep : "\n");
    if (separator.size == 0)
        die("--sep: the separator is empty");
    if (separator.size > 1 || *separator.data != '\n') {
        read_separated(items, path, &separator);
        return;
    }
    check(userfile_read_lines(path, &lines, &err), &err);
    for (size_t i = 0; i < lines.count; i++)
        strv_split(items, lines.items[i], words ? " \t\r\f\v" : "");
}

/* The command, then lists that each start with ::: or ::::, and perhaps +. */
static void read_operands(struct bulk *bulk, char *const *words)
{
    const char *sep = request_value(&bulk->model, FLAG_SEP);
    struct strv *items = &bulk->model.argv;
    bool files = false;

    for (; *words; words++) {
        const char *word = *words;
        size_t colons = strspn(word, ":");
        bool linked = streq(word + colons, "+");
        if ((colons == 3 || colons == 4) && (linked || !word[colons])) {
            items = add_list(bulk, linked && bulk->nlists > 0);
            files = colons == 4;
        } else if (files) {
            read_items(items, word, sep);
        } else {
            strv_add(items, word);
        }
    }
    if (bulk->nlists == 0)
        read_items(add_list(bulk, false), "-", sep);
    if (bulk->model.argv.count == 0)
        strv_add(&bulk->model.argv, "{}");
}

static void count_combinations(struct bulk *bulk)
{
    size_t count = 1;

    for (size_t i = 0; i < bulk->nlists; i++) {
        const struct list *list = &bulk->lists[i];
        if (list->items.count == 0)
            die("input list {%zu} is empty, so there is no job to submit", i);
        count *= list->linked ? 1 : list->items.count;
        if (count > JOBSPEC_MAX_COPIES)
            die("too many combinations of inputs: the limit is %d",
                JOBSPEC_MAX_COPIES);
    }
    bulk->count = (int)count;
}

static char *substitute(const struct bulk *bulk, const char *text,
                        const struct braces_inputs *inputs)
{
    AUTO(free) char *own = braces_expand_inputs(text, inputs);
    bool has_copies = request_value(&bulk->model, FLAG_CC) ||
                      request_value(&bulk->model, FLAG_BCC);

    if (has_copies || !strstr(text, "{cc}"))
        return STEAL(own);
    AUTO(free) char *without = text_replace(text, "{cc}", "");
    return braces_expand_inputs(without, inputs);
}

/* Fills the request for one combination, where the last list turns fastest.
 * Returns its description: the options that tell it apart, and its command. */
static char *make_request(const struct bulk *bulk, int sequence,
                          struct request *request)
{
    AUTO(free) const char **items = xcalloc(bulk->nlists, sizeof(*items));
    struct braces_inputs inputs = {items, bulk->nlists, sequence};
    AUTO(strv) struct strv words = {0};

    for (size_t i = bulk->nlists, rest = sequence; i-- > 0;) {
        const struct list *list = &bulk->lists[i];
        size_t turn = list->linked ? (size_t)sequence : rest;
        items[i] = list->items.items[turn % list->items.count];
        rest /= list->linked ? 1 : list->items.count;
    }
    request->time = bulk->model.time;
    for (size_t i = 0; i < bulk->model.count; i++) {
        const struct given *given = &bulk->model.given[i];
        AUTO(free) char *value = substitute(bulk, given->value, &inputs);
        int key = given->flag->key;
        request_add(request, given->flag, value);
        if (!streq(value, given->value) || key == FLAG_CC || key == FLAG_BCC)
            strv_take(&words,
                      key < FLAG_LONG_ONLY && strchr("Nncg", key)
                          ? xasprintf("-%c%s", key, value)
                          : xasprintf("--%s=%s", given->flag->name, value));
    }
    for (size_t i = 0; i < bulk->model.argv.count; i++)
        strv_take(&request->argv,
                  substitute(bulk, bulk->model.argv.items[i], &inputs));
    strv_extend(&words, request->argv.items);
    return strv_join(&words, " ");
}

static int *choose_order(const struct bulk *bulk)
{
    bool shuffle = request_value(&bulk->model, FLAG_SHUFFLE) != NULL;
    int *order = xcalloc(bulk->count, sizeof(*order));

    srandom((unsigned)(long long)(bulk->model.time * 1e6));
    for (int i = 0; i < bulk->count; i++) {
        int place = shuffle ? (int)(random() % (i + 1)) : i;
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

static int run(struct cli *cli)
{
    AUTO(bulk) struct bulk bulk = {0};

    request_read(&bulk.model, cli);
    read_operands(&bulk, cli->argv);
    count_combinations(&bulk);

    AUTO(free) int *order = choose_order(&bulk);
    struct submitter *submitter = submitter_create(cli, &bulk.model);
    bool dry_run = request_value(&bulk.model, FLAG_DRY_RUN) != NULL;

    for (int i = 0; i < bulk.count; i++) {
        AUTO(request) struct request request = {0};
        AUTO(free) char *name = make_request(&bulk, i, &request);
        submitter_check(submitter, &request, name);
    }
    for (int i = 0; i < bulk.count; i++) {
        AUTO(request) struct request request = {0};
        AUTO(free) char *name = make_request(&bulk, order[i], &request);
        if (dry_run || request_value(&request, 'v')) {
            AUTO(free) char *line = text_printable(name);
            fprintf(dry_run ? stdout : stderr, "bulksubmit: submit %s\n", line);
        }
        if (!dry_run)
            submitter_send(submitter, &request, name);
    }
    return submitter_finish(submitter);
}

static const struct flag flags[] = {
    {FLAG_SEP, "sep", "STRING", "Split input files at this; none for blanks"},
    {FLAG_SHUFFLE, "shuffle", NULL, "Submit the jobs in random order"},
    FLAG_LEFT_OUT(0, "define",
                  "it needs Python (compute a list, and link it with :::+)"),
    {0},
};

const struct command bulksubmit_command = {
    "bulksubmit",
    "COMMAND [ARGS...] [::: INPUTS...]...",
    "Queue a job for each input, or each combination of inputs",
    {size_flags, draft_flags, submitter_flags, flags},
    .wraps = true,
    .run = run};
